// A bounding volume hierarchy over a mesh's triangles, for closest-point queries. It is a balanced
// binary tree of boxes, split as a k-d tree of the centroids is. Threads may share one.
#pragma once

#include "geometry/kdtree.h"

// Nodes are numbered as ss_kd_range says, and a leaf has at most SS_KD_LEAF triangles.
typedef struct {
    const vec3s *vertices;    // the caller's, which must outlive the tree
    const int32_t *triangles; // likewise; three vertices each
    ss_kdtree centroids;      // its ids are the triangles that have an area, in the leaves' order
    ss_aabb *boxes;           // for each node, around its triangles
} ss_triangle_tree;

// Checks the indices. Triangles with no area have no normal, and are left out; one must remain.
ss_status ss_triangle_tree_build(ss_job *job, ss_arena *arena, const vec3s *vertices,
                                 size_t vertex_count, const int32_t *triangles,
                                 size_t triangle_count, ss_triangle_tree *tree);

typedef struct {
    int32_t triangle;
    vec3s weights;      // barycentric
    float distance2;    // squared, in the vertices' units
    size_t leaf_visits; // what the search cost
} ss_closest_point;

// `guess` is a triangle of the tree to try first, such as the answer for a point nearby, or -1.
ss_closest_point ss_triangle_tree_closest(const ss_triangle_tree *tree, vec3s point, int32_t guess);

// The barycentric weights of the closest point on a triangle's edges. Returns the squared distance.
static inline float ss_closest_on_edges(const vec3s corners[3], vec3s point, vec3s *weights) {
    float best = INFINITY;
    for (int k = 0; k < 3; k++) {
        const vec3s from = corners[k], to = corners[(k + 1) % 3];
        const float share = v3_along_segment(point, from, to);
        const float distance2 = v3_distance2(point, v3_madd(from, v3_sub(to, from), share));
        if (k > 0 && !(distance2 < best)) continue;
        best = distance2;
        *weights = GLMS_VEC3_ZERO;
        weights->raw[k] = 1 - share;
        weights->raw[(k + 1) % 3] = share;
    }
    return best;
}
