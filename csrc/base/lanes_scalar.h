// One lane: the plain twin of lanes_avx2.h, which describes these functions.
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SS_KERNEL static
#define SS_LANE_FN __attribute__((always_inline)) static inline
enum { SS_LANES = 1 };
typedef float lanes;

#include "base/lanes.h"

SS_LANE_FN lanes l_all(float value) {
    return value;
}

SS_LANE_FN lanes l_load(const float *values) {
    return *values;
}

SS_LANE_FN void l_store(float *values, lanes a) {
    *values = a;
}

SS_LANE_FN lanes l_sqrt(lanes a) {
    return sqrtf(a);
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

SS_LANE_FN lanes l_bit_field(lanes bits, int shift, int width) {
    uint32_t word;
    memcpy(&word, &bits, sizeof word);
    return (float)(word >> shift & ((1U << width) - 1));
}

SS_LANE_FN lanes4 l4_from(const void *const rows[SS_LANES]) {
    lanes4 row;
    memcpy(&row, rows[0], sizeof row);
    return row;
}

SS_LANE_FN void l4_store(float *rows, lanes4 a) {
    memcpy(rows, &a, sizeof a);
}

SS_LANE_FN void l3_store(float *rows, lanes3 a) {
    memcpy(rows, &a, sizeof a);
}
