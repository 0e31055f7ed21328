// Gaussians that are handed over to be drawn, on any device.
#pragma once

#include "draw/discs.h"

typedef struct {
    size_t count;
    const vec3s *positions, *scales;
    const vec4s *rotations; // w, x, y, z
    const float *opacity;
    const int32_t *block;
    const uint8_t *generated;
    // Their own harmonics, as `terms` colours each,
    const vec3s *harmonics;
    size_t terms;
    // or else the rows of other Gaussians that have them, and how those have turned. A mirror
    // image has the sign bit of w set.
    const uint32_t *source;
    const vec4s *turns;
} ss_gaussian_arrays;

// What a layer needs to know of Gaussians. Each device's own record of them starts with this.
typedef struct {
    size_t count;
    bool has_turns;
} ss_gaussian_set;

// Refuses Gaussians that cannot be drawn.
ss_status ss_survey_gaussians(ss_job *job, const ss_gaussian_arrays *arrays, ss_gaussian_set *set);

// The shaders share this layout.
typedef struct {
    vec4s to_view[3]; // rows, for points that are measured from `pivot`
    vec4s pivot;
    vec4s to_rest[3]; // rows, for the direction that harmonics are seen from
    vec4s color;      // takes the place of the harmonics, if its alpha is not zero
} ss_gaussian_placement;

// Its placements stand for the picture's viewpoint.
typedef struct {
    const ss_gaussian_set *rest; // drawn from the row `first` on
    size_t first;
    const ss_gaussian_set *soft; // with turns; may be NULL
    const ss_gaussian_placement *placements;
    size_t placement_count;
    bool antialiased; // Opacity makes up for the widening to a pixel.
} ss_gaussian_layer;

// Checks the layers, and counts what they draw.
ss_status ss_count_gaussians(ss_job *job, const ss_gaussian_layer *layers, size_t layer_count,
                             size_t *count);
