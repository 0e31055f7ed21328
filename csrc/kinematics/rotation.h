// Rotations as unit quaternions (x, y, z, w). cglm's own shortest arc ignores small angles.
#pragma once

#include "geometry/vec.h"

static const versors SS_NO_TURN = {{0, 0, 0, 1}};

static inline vec3s q_axis(versors q) {
    return (vec3s){{q.x, q.y, q.z}};
}

static inline versors q_inverse(versors q) {
    return (versors){{-q.x, -q.y, -q.z, q.w}};
}

static inline versors q_unit(vec3s axis, float w) {
    const float length = sqrtf(v3_length2(axis) + w * w);
    if (!(length > 1e-18F && length < INFINITY)) return SS_NO_TURN;
    return (versors){{axis.x / length, axis.y / length, axis.z / length, w / length}};
}

// Turns by `b`, and then by `a`.
static inline versors q_mul(versors a, versors b) {
    const vec3s u = q_axis(a), v = q_axis(b);
    return q_unit(v3_madd(v3_madd(v3_cross(u, v), v, a.w), u, b.w), a.w * b.w - v3_dot(u, v));
}

static inline vec3s q_rotate(versors q, vec3s v) {
    const vec3s axis = q_axis(q);
    return v3_madd(v, v3_cross(axis, v3_madd(v3_cross(axis, v), v, q.w)), 2);
}

// About `vector`, by its length in radians.
static inline versors q_exp(vec3s vector) {
    const float half = v3_length(vector) / 2;
    return q_unit(v3_scale(v3_unit(vector), sinf(half)), cosf(half));
}

// The inverse of q_exp, the shorter way round.
static inline vec3s q_log(versors q) {
    const float angle = 2 * atan2f(v3_length(q_axis(q)), fabsf(q.w));
    return v3_scale(v3_unit(q_axis(q)), q.w < 0 ? -angle : angle);
}

static inline versors q_slerp(versors from, versors to, float share) {
    return q_mul(q_exp(v3_scale(q_log(q_mul(to, q_inverse(from))), share)), from);
}

// The shortest arc from one direction to another, as q_exp takes it. Neither need be a unit.
static inline vec3s v3_arc(vec3s from, vec3s to) {
    const vec3s normal = v3_cross(from, to);
    const float angle = atan2f(v3_length(normal), v3_dot(from, to));
    return v3_scale(v3_unit_or(normal, v3_tangent(v3_unit(from))), angle);
}

static inline versors q_between(vec3s from, vec3s to) {
    return q_exp(v3_arc(from, to));
}

// The twist of a swing-twist decomposition about a unit axis, in radians from -pi to pi.
static inline float q_twist(versors q, vec3s axis) {
    const float along = v3_dot(q_axis(q), axis);
    return 2 * atan2f(q.w < 0 ? -along : along, fabsf(q.w));
}
