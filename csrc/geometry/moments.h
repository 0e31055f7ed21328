// Second moments of points, as symmetric matrices.
#pragma once

#include "geometry/vec.h"

static inline mat3s ss_outer(vec3s a, vec3s b) {
    return (mat3s){.col = {v3_scale(a, b.x), v3_scale(a, b.y), v3_scale(a, b.z)}};
}

// a + b * scale
static inline mat3s ss_m3_madd(mat3s a, mat3s b, float scale) {
    for (int k = 0; k < 3; k++)
        a.col[k] = v3_madd(a.col[k], b.col[k], scale);
    return a;
}

// Of points with this second moment.
static inline mat3s ss_inertia_of(mat3s moment) {
    return ss_m3_madd(glms_mat3_scale(GLMS_MAT3_IDENTITY, glms_mat3_trace(moment)), moment, -1);
}

// The axis along which a second moment is widest, by squaring it again and again.
static inline vec3s ss_widest_axis(mat3s moment) {
    for (int round = 0; round < 6; round++) {
        moment = glms_mat3_scale(moment, 1 / (glms_mat3_trace(moment) + 1e-30F));
        moment = glms_mat3_mul(moment, moment);
    }
    int widest = moment.m11 > moment.m00;
    if (moment.m22 > moment.raw[widest][widest]) widest = 2;
    return v3_unit_or(moment.col[widest], GLMS_XUP);
}
