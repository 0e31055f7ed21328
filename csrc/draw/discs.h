// Discs that are handed over to be drawn, on any device.
#pragma once

#include "base/job.h"
#include "geometry/vec.h"

#include <stddef.h>

// Placements and palettes start with the new and the soft surfels, which no block moves.
enum { SS_NEW_PLACEMENT, SS_SOFT_PLACEMENT, SS_BLOCK_PLACEMENTS };

typedef struct {
    size_t count;
    const vec3s *positions, *normals;
    const float *radii;
    const uint8_t *colors, *generated;
    const int32_t *block; // NULL if all are soft
} ss_disc_arrays;

// What a scene needs to know of discs. Each device's own record of them starts with this.
typedef struct {
    size_t count;
    // Of those that were surveyed: a point among them, and how thick their surface is taken to be.
    vec3s pivot;
    float typical_radius;
} ss_discs;

// Refuses discs that cannot be drawn.
ss_status ss_survey_discs(ss_job *job, const ss_disc_arrays *arrays, ss_discs *discs);
