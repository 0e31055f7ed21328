// Lanes of floats, for kernels that are written once for any width. Arithmetic operators work on
// them lane by lane. Include lanes_scalar.h or lanes_simd.h, which include this. Every form of an
// operation gives the same bits.
#pragma once

#include "base/packet.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    lanes x, y, z;
} lanes3;

typedef struct {
    lanes3 v;
    lanes w;
} lanes4;

// The four floats of one lane.
typedef float quad __attribute__((vector_size(4 * sizeof(float))));

// A whole number for each lane. Operators work on these too.
typedef int32_t words __attribute__((vector_size(sizeof(lanes))));
typedef float as_many_floats __attribute__((vector_size(sizeof(lanes))));

#define SS_UNROLLED _Pragma("GCC unroll 8")
#define SS_ALL_LANES ((1U << SS_LANES) - 1)

// What each width defines.
SS_LANE_FN lanes l_all(float value);
SS_LANE_FN lanes l_fma(lanes a, lanes b, lanes c); // a * b + c, rounded once
SS_LANE_FN quad q_fma(quad a, float b, quad c);
SS_LANE_FN lanes l_sqrt(lanes a);
SS_LANE_FN lanes l_floor(lanes a);
SS_LANE_FN lanes l_min(lanes a, lanes b); // b if either is no number
SS_LANE_FN lanes l_max(lanes a, lanes b);
SS_LANE_FN lanes l_abs(lanes a);
SS_LANE_FN lanes l_signed_by(lanes a, lanes sign); // negated where `sign` is negative
SS_LANE_FN unsigned l_above(lanes a, lanes b);     // a bit for each lane in which a > b
SS_LANE_FN lanes l_if_above(lanes a, lanes b, lanes then, lanes otherwise);
// A field of the bits that each lane holds, as a number.
SS_LANE_FN lanes l_bit_field(lanes bits, int shift, int width);
SS_LANE_FN lanes4 l4_of(const quad rows[SS_LANES]);
// In these, a lane's three or four floats follow those of the lane before.
SS_LANE_FN lanes3 l3_load(const float *rows);
SS_LANE_FN void l3_store(float *rows, lanes3 a);
SS_LANE_FN void l4_store(float *rows, lanes4 a);

SS_LANE_FN lanes l_load(const float *values) {
    lanes a;
    memcpy(&a, values, sizeof a);
    return a;
}

SS_LANE_FN void l_store(float *values, lanes a) {
    memcpy(values, &a, sizeof a);
}

SS_LANE_FN words w_bits(lanes a) {
    words bits;
    memcpy(&bits, &a, sizeof bits);
    return bits;
}

SS_LANE_FN lanes l_of_bits(words bits) {
    lanes a;
    memcpy(&a, &bits, sizeof a);
    return a;
}

// For values that an int32_t holds.
SS_LANE_FN words w_truncated(lanes a) {
    return __builtin_convertvector((as_many_floats)w_bits(a), words);
}

SS_LANE_FN lanes l_of_words(words a) {
    return l_of_bits((words) __builtin_convertvector(a, as_many_floats));
}

SS_LANE_FN void w_store(uint32_t *values, words a) {
    memcpy(values, &a, sizeof a);
}

// `low` if `a` is no number.
SS_LANE_FN lanes l_clamp(lanes a, lanes low, lanes high) {
    return l_min(l_max(a, low), high);
}

SS_LANE_FN lanes l_hypot(lanes a, lanes b) {
    return l_sqrt(l_fma(a, a, b * b));
}

SS_LANE_FN lanes3 unpack3(const ss_floats columns[3], size_t lane) {
    return (lanes3){l_load(columns[0] + lane), l_load(columns[1] + lane),
                    l_load(columns[2] + lane)};
}

SS_LANE_FN quad q_load(const void *row) {
    quad a;
    memcpy(&a, row, sizeof a);
    return a;
}

SS_LANE_FN lanes l_saturate(lanes a) {
    return l_min(l_max(a, l_all(0)), l_all(1));
}

SS_LANE_FN lanes3 l3_add(lanes3 a, lanes3 b) {
    return (lanes3){a.x + b.x, a.y + b.y, a.z + b.z};
}

SS_LANE_FN lanes3 l3_sub(lanes3 a, lanes3 b) {
    return (lanes3){a.x - b.x, a.y - b.y, a.z - b.z};
}

SS_LANE_FN lanes3 l3_scale(lanes3 a, lanes scale) {
    return (lanes3){a.x * scale, a.y * scale, a.z * scale};
}

// a + b * scale
SS_LANE_FN lanes3 l3_madd(lanes3 a, lanes3 b, lanes scale) {
    return (lanes3){l_fma(b.x, scale, a.x), l_fma(b.y, scale, a.y), l_fma(b.z, scale, a.z)};
}

SS_LANE_FN lanes4 l4_madd(lanes4 a, lanes4 b, lanes scale) {
    return (lanes4){l3_madd(a.v, b.v, scale), l_fma(b.w, scale, a.w)};
}

// a . b + c
SS_LANE_FN lanes l3_dot_plus(lanes3 a, lanes3 b, lanes c) {
    return l_fma(a.z, b.z, l_fma(a.y, b.y, l_fma(a.x, b.x, c)));
}

SS_LANE_FN lanes l3_dot(lanes3 a, lanes3 b) {
    return l_fma(a.z, b.z, l_fma(a.y, b.y, a.x * b.x));
}

// a x b + c
SS_LANE_FN lanes3 l3_cross_plus(lanes3 a, lanes3 b, lanes3 c) {
    return (lanes3){l_fma(a.y, b.z, l_fma(-a.z, b.y, c.x)), l_fma(a.z, b.x, l_fma(-a.x, b.z, c.y)),
                    l_fma(a.x, b.y, l_fma(-a.y, b.x, c.z))};
}

SS_LANE_FN lanes3 l3_cross(lanes3 a, lanes3 b) {
    return (lanes3){l_fma(-a.z, b.y, a.y * b.z), l_fma(-a.x, b.z, a.z * b.x),
                    l_fma(-a.y, b.x, a.x * b.y)};
}

// A vector with no length stays so.
SS_LANE_FN lanes3 l3_unit(lanes3 a) {
    return l3_scale(a, 1.F / l_sqrt(l3_dot_plus(a, a, l_all(1e-37F))));
}

SS_LANE_FN lanes3 l3_all(const float value[3]) {
    return (lanes3){l_all(value[0]), l_all(value[1]), l_all(value[2])};
}

SS_LANE_FN lanes4 l4_all(const float value[4]) {
    return (lanes4){l3_all(value), l_all(value[3])};
}

// Four floats for each lane, `stride` bytes apart.
SS_LANE_FN lanes4 l4_load(const void *first, size_t stride) {
    quad rows[SS_LANES];
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_LANES; lane++)
        rows[lane] = q_load((const char *)first + lane * stride);
    return l4_of(rows);
}

// Four floats from the row of `table` that each lane's index names. Both strides are in bytes.
// Plain loads and a transpose beat x86's gather instruction.
SS_LANE_FN lanes4 l4_gather(const void *table, size_t row_stride, const uint32_t *first_index,
                            size_t index_stride) {
    quad rows[SS_LANES];
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_LANES; lane++)
        rows[lane] = q_load((const char *)table +
                            row_stride * first_index[lane * index_stride / sizeof(uint32_t)]);
    return l4_of(rows);
}
