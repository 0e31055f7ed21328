// Closes the surface that a capture lacks: where its parts touch, and where no camera could see.
#pragma once

#include "solid/parts.h"

// Points a voxel apart, just under where that surface would be, so that at rest they are hidden.
// They are in the source's coordinates.
typedef struct {
    size_t count;
    vec3s *positions, *normals;
    ss_rgb *colors; // from the surface nearby; NULL if the capture has none
    int32_t *rows;  // of the nearest point of that
    int32_t *labels;
    ss_ties *ties;
} ss_patches;

ss_status ss_close_parts(ss_job *job, ss_arena *arena, const ss_parts *parts, ss_patches *patches);
