// Four lanes on 64-bit Arm. lanes.h describes these functions.
#pragma once

#include <arm_neon.h>

#define SS_KERNEL static
#define SS_LANE_FN __attribute__((always_inline)) static inline
enum { SS_LANES = 4 };
typedef float32x4_t lanes;

#include "base/lanes.h"

SS_LANE_FN lanes l_all(float value) {
    return vdupq_n_f32(value);
}

SS_LANE_FN lanes l_fma(lanes a, lanes b, lanes c) {
    return vfmaq_f32(c, a, b);
}

SS_LANE_FN quad q_fma(quad a, float b, quad c) {
    return (quad)vfmaq_n_f32((lanes)c, (lanes)a, b);
}

SS_LANE_FN lanes l_sqrt(lanes a) {
    return vsqrtq_f32(a);
}

SS_LANE_FN lanes l_floor(lanes a) {
    return vrndmq_f32(a);
}

// NEON's own minimum and maximum treat NaN and the signs of zero unlike the other forms.
SS_LANE_FN lanes l_min(lanes a, lanes b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

SS_LANE_FN lanes l_max(lanes a, lanes b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

SS_LANE_FN lanes l_abs(lanes a) {
    return vabsq_f32(a);
}

SS_LANE_FN lanes l_signed_by(lanes a, lanes sign) {
    const uint32x4_t flip = vandq_u32(vreinterpretq_u32_f32(sign), vdupq_n_u32(1U << 31));
    return vreinterpretq_f32_u32(veorq_u32(vreinterpretq_u32_f32(a), flip));
}

SS_LANE_FN unsigned l_above(lanes a, lanes b) {
    return vaddvq_u32(vandq_u32(vcgtq_f32(a, b), (uint32x4_t){1, 2, 4, 8}));
}

SS_LANE_FN lanes l_if_above(lanes a, lanes b, lanes then, lanes otherwise) {
    return vbslq_f32(vcgtq_f32(a, b), then, otherwise);
}

SS_LANE_FN lanes l_bit_field(lanes bits, int shift, int width) {
    return vcvtq_f32_u32(vreinterpretq_u32_f32(bits) >> shift & ((1U << width) - 1));
}

SS_LANE_FN lanes4 l4_of(const quad rows[SS_LANES]) {
    const float32x4x2_t ac = vzipq_f32((lanes)rows[0], (lanes)rows[2]);
    const float32x4x2_t bd = vzipq_f32((lanes)rows[1], (lanes)rows[3]);
    const float32x4x2_t xy = vzipq_f32(ac.val[0], bd.val[0]), zw = vzipq_f32(ac.val[1], bd.val[1]);
    return (lanes4){{xy.val[0], xy.val[1], zw.val[0]}, zw.val[1]};
}

SS_LANE_FN lanes3 l3_load(const float *rows) {
    const float32x4x3_t a = vld3q_f32(rows);
    return (lanes3){a.val[0], a.val[1], a.val[2]};
}

SS_LANE_FN void l3_store(float *rows, lanes3 a) {
    const float32x4x3_t all = {{a.x, a.y, a.z}};
    vst3q_f32(rows, all);
}

SS_LANE_FN void l4_store(float *rows, lanes4 a) {
    const float32x4x4_t all = {{a.v.x, a.v.y, a.v.z, a.w}};
    vst4q_f32(rows, all);
}
