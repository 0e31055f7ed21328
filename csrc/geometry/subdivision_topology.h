// The adjacency that the subdivision rules read. Private to the subdivision files.
#pragma once

#include "base/sort.h"
#include "geometry/subdivision.h"

typedef struct {
    uint32_t ends[2];
    // The corners at which two of the edge's faces start along it.
    uint32_t corners[2];
    uint32_t face_count;
} ss_edge;

typedef struct {
    const ss_polygons *mesh;
    size_t edge_count;
    ss_edge *edges;
    // By corner: its face, and the edge to the face's next corner.
    uint32_t *corner_faces, *corner_edges;
    ss_buckets vertex_corners; // the corners at each vertex
} ss_topology;

// Takes linear time, whatever the valences.
ss_status ss_topology_build(ss_arena *arena, const ss_polygons *mesh, ss_topology *out);

// Marks the vertices where separate sheets touch, such as the waist of a bow tie.
ss_status ss_topology_pinches(ss_arena *arena, const ss_topology *topology, bool **out);

// Borders and non-manifold edges are creases.
static inline bool ss_is_crease(const ss_edge *edge) {
    return edge->face_count != 2;
}

static inline uint32_t ss_following_corner(const ss_topology *topology, uint32_t corner) {
    const uint32_t *face = topology->mesh->starts + topology->corner_faces[corner];
    return corner + 1 < face[1] ? corner + 1 : face[0];
}

static inline uint32_t ss_previous_corner(const ss_topology *topology, uint32_t corner) {
    const uint32_t *face = topology->mesh->starts + topology->corner_faces[corner];
    return (corner > face[0] ? corner : face[1]) - 1;
}
