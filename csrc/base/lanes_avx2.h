// Eight lanes on x86-64, with AVX2, BMI2 and FMA. lanes.h describes these functions.
#pragma once

#include <immintrin.h>

#define SS_KERNEL __attribute__((target("avx2,bmi2,fma"))) static
#define SS_LANE_FN __attribute__((target("avx2,bmi2,fma"), always_inline)) static inline
enum { SS_LANES = 8 };
typedef __m256 lanes;

#include "base/lanes.h"

SS_LANE_FN lanes l_all(float value) {
    return _mm256_set1_ps(value);
}

SS_LANE_FN lanes l_fma(lanes a, lanes b, lanes c) {
    return _mm256_fmadd_ps(a, b, c);
}

SS_LANE_FN quad q_fma(quad a, float b, quad c) {
    return _mm_fmadd_ps(a, _mm_set1_ps(b), c);
}

SS_LANE_FN lanes l_sqrt(lanes a) {
    return _mm256_sqrt_ps(a);
}

SS_LANE_FN lanes l_floor(lanes a) {
    return _mm256_floor_ps(a);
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

SS_LANE_FN lanes l_signed_by(lanes a, lanes sign) {
    return _mm256_xor_ps(a, _mm256_and_ps(l_all(-0.F), sign));
}

SS_LANE_FN unsigned l_above(lanes a, lanes b) {
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

SS_LANE_FN lanes l_if_above(lanes a, lanes b, lanes then, lanes otherwise) {
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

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

SS_LANE_FN lanes4 l4_of(const quad rows[SS_LANES]) {
    return transpose(_mm256_set_m128(rows[4], rows[0]), _mm256_set_m128(rows[5], rows[1]),
                     _mm256_set_m128(rows[6], rows[2]), _mm256_set_m128(rows[7], rows[3]));
}

SS_LANE_FN lanes3 l3_load(const float *rows) {
    const lanes x0y0z0x1 = _mm256_loadu2_m128(rows + 12, rows);
    const lanes y1z1x2y2 = _mm256_loadu2_m128(rows + 16, rows + 4);
    const lanes z2x3y3z3 = _mm256_loadu2_m128(rows + 20, rows + 8);
    const lanes x2y2x3y3 = _mm256_shuffle_ps(y1z1x2y2, z2x3y3z3, 0x9E);
    const lanes y0z0y1z1 = _mm256_shuffle_ps(x0y0z0x1, y1z1x2y2, 0x49);
    return (lanes3){_mm256_shuffle_ps(x0y0z0x1, x2y2x3y3, 0x8C),
                    _mm256_shuffle_ps(y0z0y1z1, x2y2x3y3, 0xD8),
                    _mm256_shuffle_ps(y0z0y1z1, z2x3y3z3, 0xCD)};
}

SS_LANE_FN void l3_store(float *rows, lanes3 a) {
    const lanes x0x2y0y2 = _mm256_shuffle_ps(a.x, a.y, 0x88);
    const lanes y1y3z1z3 = _mm256_shuffle_ps(a.y, a.z, 0xDD);
    const lanes z0z2x1x3 = _mm256_shuffle_ps(a.z, a.x, 0xD8);
    _mm256_storeu2_m128(rows + 12, rows, _mm256_shuffle_ps(x0x2y0y2, z0z2x1x3, 0x88));
    _mm256_storeu2_m128(rows + 16, rows + 4, _mm256_shuffle_ps(y1y3z1z3, x0x2y0y2, 0xD8));
    _mm256_storeu2_m128(rows + 20, rows + 8, _mm256_shuffle_ps(z0z2x1x3, y1y3z1z3, 0xDD));
}

SS_LANE_FN void l4_store(float *rows, lanes4 a) {
    const lanes4 pairs = transpose(a.v.x, a.v.y, a.v.z, a.w);
    _mm256_storeu2_m128(rows + 16, rows, pairs.v.x);
    _mm256_storeu2_m128(rows + 20, rows + 4, pairs.v.y);
    _mm256_storeu2_m128(rows + 24, rows + 8, pairs.v.z);
    _mm256_storeu2_m128(rows + 28, rows + 12, pairs.w);
}
