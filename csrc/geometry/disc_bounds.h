// The box around a run of discs.
#pragma once

#include "geometry/vec.h"

#include <stddef.h>

typedef struct {
    vec3s middle, half_size; // of their centres
    float radius;            // the largest
} ss_disc_bounds;

// Of the rows from `first` up to `end`, of which there is at least one.
static inline ss_disc_bounds ss_bound_discs(const vec3s *positions, const float *radii,
                                            size_t first, size_t end) {
    vec3s low = positions[first], high = low;
    float radius = 0;
    for (size_t i = first; i < end; i++) {
        low = glms_vec3_minv(low, positions[i]);
        high = glms_vec3_maxv(high, positions[i]);
        radius = glm_max(radius, radii[i]);
    }
    return (ss_disc_bounds){glms_vec3_center(low, high), v3_scale(v3_sub(high, low), 0.5F), radius};
}
