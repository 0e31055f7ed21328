// Axis-aligned bounding boxes.
#pragma once

#include "geometry/vec.h"

typedef struct {
    vec3s low, high;
} ss_aabb;

static inline ss_aabb ss_aabb_at(vec3s point) {
    return (ss_aabb){point, point};
}

static inline ss_aabb ss_aabb_union(ss_aabb a, ss_aabb b) {
    return (ss_aabb){glms_vec3_minv(a.low, b.low), glms_vec3_maxv(a.high, b.high)};
}

// With no points, `low` is infinite and `high` minus infinite.
static inline ss_aabb ss_aabb_of(const vec3s *points, size_t count) {
    ss_aabb box = {glms_vec3_broadcast(INFINITY), glms_vec3_broadcast(-INFINITY)};
    for (size_t i = 0; i < count; i++)
        box = ss_aabb_union(box, ss_aabb_at(points[i]));
    return box;
}

// Even after rounding, this is no more than the squared distance to any point in the box.
static inline float ss_aabb_distance2(const ss_aabb *box, vec3s point) {
    return v3_distance2(point, glms_vec3_minv(glms_vec3_maxv(point, box->low), box->high));
}
