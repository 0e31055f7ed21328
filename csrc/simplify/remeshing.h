// Incremental remeshing (Botsch and Kobbelt 2004): splits, collapses, flips and relaxation, on a
// reference surface. Meshes come and go compact.
#pragma once

#include "geometry/triangle_tree.h"
#include "simplify/half_edges.h"

// Makes the triangles well shaped, and as many as `faces` or one fewer. More stay only where the
// topology needs them.
ss_status ss_remesh(ss_job *job, ss_half_edges *mesh, const ss_triangles *reference, size_t faces);

// Takes out the faces that have no area, and moves vertices that coincide a little apart.
ss_status ss_remove_degenerates(ss_half_edges *mesh);

// The steps of ss_remesh.

// Collapses edges that share no vertex, cheapest first, until `faces` are left or none is cheap.
ss_status ss_collapse_cheapest(ss_half_edges *mesh, const ss_triangle_tree *reference,
                               size_t faces);

// Cuts through the small handle that keeps an edge from collapsing, if there is one whose girth is
// at most `longest`. That adds two faces.
ss_status ss_cut_handle(ss_half_edges *mesh, uint32_t half, float longest);

// Flips the edges where that betters the worse triangle, and hardly changes the surface.
void ss_flip_to_shape(const ss_half_edges *mesh);

// Moves each vertex toward the middle of its neighbours: along its crease or border, if it has one.
ss_status ss_relax(ss_job *job, const ss_half_edges *mesh, const ss_triangle_tree *reference);

// 1 for an equilateral triangle, and 0 for one with no area. It is negative if the triangle faces
// away from `normal`.
static inline float ss_shape_quality(vec3s a, vec3s b, vec3s c, vec3s normal) {
    const vec3s cross = ss_cross_of(a, b, c);
    const float squares = v3_distance2(a, b) + v3_distance2(b, c) + v3_distance2(c, a);
    const float quality = 3.4641F * v3_length(cross) / glm_max(squares, FLT_MIN);
    return v3_dot(cross, normal) < 0 ? -quality : quality;
}

// The closest point of the reference, unless that faces away from `normal`, as the far side of a
// thin part does.
static inline vec3s ss_onto_reference(const ss_triangle_tree *reference, vec3s point,
                                      vec3s normal) {
    const ss_closest_point found = ss_triangle_tree_closest(reference, point, -1);
    const int32_t *corners = reference->triangles + 3 * (size_t)found.triangle;
    const vec3s a = reference->vertices[corners[0]], b = reference->vertices[corners[1]],
                c = reference->vertices[corners[2]];
    return v3_dot(ss_cross_of(a, b, c), normal) > 0
               ? v3_barycentric(a, b, c, found.weights.y, found.weights.z)
               : point;
}

// The sum of the cross products of the faces at an edge.
static inline vec3s ss_edge_normal(const ss_half_edges *mesh, uint32_t half) {
    const uint32_t other = mesh->opposite[half];
    const vec3s own = ss_face_cross(&mesh->list, half / 3);
    return other == SS_NONE ? own : v3_add(own, ss_face_cross(&mesh->list, other / 3));
}
