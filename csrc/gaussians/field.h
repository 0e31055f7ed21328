// How the blocks share the space around one Gaussian. Each has a level, which is linear in space
// and is the harmonic weight in a gap. Its weight is the level clamped and eased. Harmonic weights
// are nearly linear across a gap, so this holds even for a Gaussian that is wider than the gap.
#pragma once

#include "geometry/weight_table.h"

enum { SS_FIELD_BLOCKS = SS_INFLUENCES };

// How far from its centre a Gaussian counts, in sigmas.
#define SS_GAUSSIAN_REACH 1.75F

// The three axes of a Gaussian, each one sigma long. `rotation` is w, x, y, z.
static inline void ss_gaussian_axes(const float *rotation, vec3s scales, vec3s axes[3]) {
    const mat3s turn =
        glms_quat_mat3(glms_quat_init(rotation[1], rotation[2], rotation[3], rotation[0]));
    for (int k = 0; k < 3; k++)
        axes[k] = v3_scale(turn.col[k], scales.raw[k]);
}

// The direction of its shortest axis.
static inline vec3s ss_gaussian_normal(const float *rotation, vec3s scales) {
    vec3s axes[3];
    ss_gaussian_axes(rotation, GLMS_VEC3_ONE, axes);
    const int of_two = scales.y < scales.x;
    return axes[scales.z < scales.raw[of_two] ? 2 : of_two];
}
