// An indexed triangle list, which the first steps of simplifying hand on.
#pragma once

#include "base/arena.h"
#include "geometry/vec.h"

typedef struct {
    size_t vertex_count, face_count;
    vec3s *vertices;   // finite; some may be unused
    uint32_t *corners; // three vertices for each face
} ss_triangles;

// Perpendicular to a triangle, and twice as long as its area.
static inline vec3s ss_cross_of(vec3s a, vec3s b, vec3s c) {
    return v3_cross(v3_sub(b, a), v3_sub(c, a));
}

static inline vec3s ss_face_cross(const ss_triangles *mesh, size_t face) {
    const uint32_t *corners = mesh->corners + 3 * face;
    return ss_cross_of(mesh->vertices[corners[0]], mesh->vertices[corners[1]],
                       mesh->vertices[corners[2]]);
}

static inline double ss_total_area(const ss_triangles *mesh) {
    double area = 0;
    for (size_t face = 0; face < mesh->face_count; face++)
        area += v3_length(ss_face_cross(mesh, face)) / 2;
    return area;
}

// The side of `faces` equilateral triangles that have this area together.
static inline float ss_even_edge(double area, size_t faces) {
    return (float)sqrt(4 / sqrt(3) * area / (double)faces);
}
