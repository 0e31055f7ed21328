// Short names for the cglm calls that geometry code makes on every line.
#pragma once

#include <cglm/struct.h>
#include <stdint.h>
#include <string.h>

#define SS_NONE UINT32_MAX

// One register on every processor that is built for. Operators work on it lane by lane.
typedef float ss_float4 __attribute__((vector_size(16)));
typedef int32_t ss_int4 __attribute__((vector_size(16)));

#define v3_add glms_vec3_add
#define v3_sub glms_vec3_sub
#define v3_scale glms_vec3_scale
#define v3_dot glms_vec3_dot
#define v3_cross glms_vec3_cross
#define v3_length glms_vec3_norm
#define v3_length2 glms_vec3_norm2
#define v3_distance glms_vec3_distance
#define v3_distance2 glms_vec3_distance2

// a + b * scale
static inline vec3s v3_madd(vec3s a, vec3s b, float scale) {
    return v3_add(a, v3_scale(b, scale));
}

// cglm's own normalize gives up below a length that depends on its version.
static inline vec3s v3_unit_or(vec3s v, vec3s fallback) {
    const float length2 = v3_length2(v);
    return length2 > 1e-30F && length2 < INFINITY ? v3_scale(v, 1 / sqrtf(length2)) : fallback;
}

static inline vec3s v3_unit(vec3s v) {
    return v3_unit_or(v, (vec3s){0});
}

// The point with the weights (1 - u - v, u, v). A coordinate that the corners share stays exact.
static inline vec3s v3_barycentric(vec3s a, vec3s b, vec3s c, float u, float v) {
    return v3_madd(v3_madd(a, v3_sub(b, a), u), v3_sub(c, a), v);
}

// How far along the segment from `a` to `b` the point nearest to `p` lies, from 0 to 1.
static inline float v3_along_segment(vec3s p, vec3s a, vec3s b) {
    const vec3s edge = v3_sub(b, a);
    const float length2 = v3_length2(edge);
    return length2 > 0 ? glm_clamp_zo(v3_dot(v3_sub(p, a), edge) / length2) : 0;
}

// The point of that segment that is nearest to `p`.
static inline vec3s v3_on_segment(vec3s p, vec3s a, vec3s b) {
    return v3_madd(a, v3_sub(b, a), v3_along_segment(p, a, b));
}

// `v` without its part along the unit vector `normal`.
static inline vec3s v3_reject(vec3s v, vec3s normal) {
    return v3_madd(v, normal, -v3_dot(v, normal));
}

// A unit vector at a right angle to `normal`, and to the x or the y axis.
static inline vec3s v3_tangent(vec3s normal) {
    const vec3s axis = fabsf(normal.x) < 0.7F ? (vec3s){{1, 0, 0}} : (vec3s){{0, 1, 0}};
    return v3_unit(v3_cross(normal, axis));
}

// Of the bits, so -0 and 0 differ.
static inline uint64_t v3_hash(vec3s v) {
    uint32_t bits[3];
    memcpy(bits, v.raw, sizeof bits);
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++)
        hash = (hash ^ hash >> 29 ^ bits[axis]) * 0x9E3779B97F4A7C15;
    return hash;
}

// One of `count` directions that a Fibonacci spiral spreads evenly, from +z to -z.
static inline vec3s v3_on_spiral(int number, int count) {
    const float z = 1 - (2 * (float)number + 1) / (float)count, across = sqrtf(1 - z * z);
    const float turn = 2.39996323F * (float)number;
    return (vec3s){{across * cosf(turn), across * sinf(turn), z}};
}

// a + b * scale
static inline mat3s m3_madd(mat3s a, mat3s b, float scale) {
    for (int axis = 0; axis < 3; axis++)
        a.col[axis] = v3_madd(a.col[axis], b.col[axis], scale);
    return a;
}

// Frobenius's.
static inline float m3_norm(mat3s m) {
    return sqrtf(v3_length2(m.col[0]) + v3_length2(m.col[1]) + v3_length2(m.col[2]));
}

// They map normals as the matrix maps tangents, even where it is singular.
static inline mat3s m3_cofactors(mat3s m) {
    return (mat3s){.col = {v3_cross(m.col[1], m.col[2]), v3_cross(m.col[2], m.col[0]),
                           v3_cross(m.col[0], m.col[1])}};
}
