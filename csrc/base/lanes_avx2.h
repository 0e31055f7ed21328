// Eight lanes of floats, for kernels that are written once for any width. Arithmetic operators work
// on them lane by lane.
#pragma once

#include "base/cpu.h"

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

#define SS_KERNEL SS_TARGET_AVX2 static
#define SS_LANE_FN SS_TARGET_AVX2 __attribute__((always_inline)) static inline
enum { SS_LANES = 8 };
typedef __m256 lanes;

#include "base/lanes.h"

SS_LANE_FN lanes l_all(float value) {
    return _mm256_set1_ps(value);
}

SS_LANE_FN lanes l_load(const float *values) {
    return _mm256_loadu_ps(values);
}

SS_LANE_FN void l_store(float *values, lanes a) {
    _mm256_storeu_ps(values, a);
}

SS_LANE_FN lanes l_sqrt(lanes a) {
    return _mm256_sqrt_ps(a);
}

SS_LANE_FN lanes l_min(lanes a, lanes b) {
    return _mm256_min_ps(a, b);
}

SS_LANE_FN lanes l_max(lanes a, lanes b) {
    return _mm256_max_ps(a, b);
}

SS_LANE_FN lanes l_abs(lanes a) {
    return _mm256_andnot_ps(l_all(-0.F), a);
}

// Negated where `sign` is negative.
SS_LANE_FN lanes l_signed_by(lanes a, lanes sign) {
    return _mm256_xor_ps(a, _mm256_and_ps(l_all(-0.F), sign));
}

// A bit for each lane in which a > b.
SS_LANE_FN unsigned l_above(lanes a, lanes b) {
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

// A field of the bits that each lane holds, as a number.
SS_LANE_FN lanes l_bit_field(lanes bits, int shift, int width) {
    const __m256i shifted = _mm256_srli_epi32(_mm256_castps_si256(bits), shift);
    return _mm256_cvtepi32_ps(_mm256_and_si256(shifted, _mm256_set1_epi32((1 << width) - 1)));
}

// Within each half.
SS_LANE_FN lanes4 transpose(lanes a, lanes b, lanes c, lanes d) {
    const lanes low_ab = _mm256_unpacklo_ps(a, b), high_ab = _mm256_unpackhi_ps(a, b);
    const lanes low_cd = _mm256_unpacklo_ps(c, d), high_cd = _mm256_unpackhi_ps(c, d);
    return (lanes4){{_mm256_shuffle_ps(low_ab, low_cd, 0x44),
                     _mm256_shuffle_ps(low_ab, low_cd, 0xEE),
                     _mm256_shuffle_ps(high_ab, high_cd, 0x44)},
                    _mm256_shuffle_ps(high_ab, high_cd, 0xEE)};
}

// Four floats from each address. Plain loads and a transpose beat the gather instruction.
SS_LANE_FN lanes4 l4_from(const void *const rows[SS_LANES]) {
    return transpose(_mm256_loadu2_m128(rows[4], rows[0]), _mm256_loadu2_m128(rows[5], rows[1]),
                     _mm256_loadu2_m128(rows[6], rows[2]), _mm256_loadu2_m128(rows[7], rows[3]));
}

// Four floats for each lane, one lane after the other.
SS_LANE_FN void l4_store(float *rows, lanes4 a) {
    const lanes4 pairs = transpose(a.v.x, a.v.y, a.v.z, a.w);
    _mm256_storeu2_m128(rows + 16, rows, pairs.v.x);
    _mm256_storeu2_m128(rows + 20, rows + 4, pairs.v.y);
    _mm256_storeu2_m128(rows + 24, rows + 8, pairs.v.z);
    _mm256_storeu2_m128(rows + 28, rows + 12, pairs.w);
}

SS_LANE_FN void l3_store(float *rows, lanes3 a) {
    const lanes x0x2y0y2 = _mm256_shuffle_ps(a.x, a.y, 0x88);
    const lanes y1y3z1z3 = _mm256_shuffle_ps(a.y, a.z, 0xDD);
    const lanes z0z2x1x3 = _mm256_shuffle_ps(a.z, a.x, 0xD8);
    _mm256_storeu2_m128(rows + 12, rows, _mm256_shuffle_ps(x0x2y0y2, z0z2x1x3, 0x88));
    _mm256_storeu2_m128(rows + 16, rows + 4, _mm256_shuffle_ps(y1y3z1z3, x0x2y0y2, 0xD8));
    _mm256_storeu2_m128(rows + 20, rows + 8, _mm256_shuffle_ps(z0z2x1x3, y1y3z1z3, 0xDD));
}
