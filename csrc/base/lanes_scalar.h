// One lane: the plain twin of the SIMD forms. lanes.h describes these functions.
#pragma once

#include <math.h>

#define SS_KERNEL static
#define SS_LANE_FN __attribute__((always_inline)) static inline
enum { SS_LANES = 1 };
typedef float lanes;

#include "base/lanes.h"

SS_LANE_FN lanes l_all(float value) {
    return value;
}

// fmaf is very slow on processors that lack the instruction, which are those that run this. Doubles
// round the same way, unless their sum falls just halfway between two floats.
static inline float fused(float a, float b, float c) {
    const double sum = (double)a * b + c;
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return (bits & 0x1FFFFFFF) == 0x10000000 ? fmaf(a, b, c) : (float)sum;
}

SS_LANE_FN lanes l_fma(lanes a, lanes b, lanes c) {
    return fused(a, b, c);
}

SS_LANE_FN quad q_fma(quad a, float b, quad c) {
    return (quad){fused(a[0], b, c[0]), fused(a[1], b, c[1]), fused(a[2], b, c[2]),
                  fused(a[3], b, c[3])};
}

SS_LANE_FN lanes l_sqrt(lanes a) {
    return sqrtf(a);
}

SS_LANE_FN lanes l_floor(lanes a) {
    return floorf(a);
}

SS_LANE_FN lanes l_min(lanes a, lanes b) {
    return a < b ? a : b;
}

SS_LANE_FN lanes l_max(lanes a, lanes b) {
    return a > b ? a : b;
}

SS_LANE_FN lanes l_abs(lanes a) {
    return fabsf(a);
}

SS_LANE_FN lanes l_signed_by(lanes a, lanes sign) {
    return signbit(sign) ? -a : a;
}

SS_LANE_FN unsigned l_above(lanes a, lanes b) {
    return a > b;
}

SS_LANE_FN lanes l_if_above(lanes a, lanes b, lanes then, lanes otherwise) {
    return a > b ? then : otherwise;
}

SS_LANE_FN lanes l_bit_field(lanes bits, int shift, int width) {
    uint32_t word;
    memcpy(&word, &bits, sizeof word);
    return (float)(word >> shift & ((1U << width) - 1));
}

SS_LANE_FN lanes4 l4_of(const quad rows[SS_LANES]) {
    return (lanes4){{rows[0][0], rows[0][1], rows[0][2]}, rows[0][3]};
}

SS_LANE_FN lanes3 l3_load(const float *rows) {
    return (lanes3){rows[0], rows[1], rows[2]};
}

SS_LANE_FN void l3_store(float *rows, lanes3 a) {
    memcpy(rows, &a, sizeof a);
}

SS_LANE_FN void l4_store(float *rows, lanes4 a) {
    memcpy(rows, &a, sizeof a);
}
