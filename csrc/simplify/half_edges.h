// A manifold triangle mesh that can be edited, and the edits that keep it manifold.
//
// Half-edge 3f + k of face f runs from its corner k to its corner k + 1.
#pragma once

#include "bake/surface.h"
#include "simplify/triangles.h"

typedef struct {
    ss_triangles list;  // the corners of a removed face are SS_NONE, until ss_compact
    uint32_t *opposite; // SS_NONE on borders
    ss_arena *arena;
    size_t spare; // there is room for this many more faces, and as many vertices
} ss_half_edges;

// Cuts `list` apart where it is not manifold. Its faces should be wound alike.
ss_status ss_make_manifold(ss_arena *arena, const ss_triangles *list, ss_half_edges *mesh);

// Makes room for `more` faces and vertices.
ss_status ss_reserve(ss_half_edges *mesh, size_t more);

// Renumbers, without the removed faces and the unused vertices.
ss_status ss_compact(ss_half_edges *mesh);

// For each vertex of a compact mesh, the half-edge that its fan starts with.
ss_status ss_find_fan_starts(ss_arena *arena, const ss_half_edges *mesh, uint32_t **starts);

static inline uint32_t ss_previous_corner(uint32_t corner) {
    return corner % 3 ? corner - 1 : corner + 2;
}

static inline uint32_t ss_head(const ss_half_edges *mesh, uint32_t half) {
    return mesh->list.corners[ss_next_corner(half)];
}

static inline uint32_t ss_apex(const ss_half_edges *mesh, uint32_t half) {
    return mesh->list.corners[ss_previous_corner(half)];
}

static inline vec3s ss_tail_position(const ss_half_edges *mesh, uint32_t half) {
    return mesh->list.vertices[mesh->list.corners[half]];
}

static inline vec3s ss_edge_vector(const ss_half_edges *mesh, uint32_t half) {
    return v3_sub(ss_tail_position(mesh, ss_next_corner(half)), ss_tail_position(mesh, half));
}

// True for one half-edge of each edge.
static inline bool ss_is_first_half(const ss_half_edges *mesh, uint32_t half) {
    return half < mesh->opposite[half];
}

// Either may be SS_NONE.
static inline void ss_pair_halves(const ss_half_edges *mesh, uint32_t a, uint32_t b) {
    if (a != SS_NONE) mesh->opposite[a] = b;
    if (b != SS_NONE) mesh->opposite[b] = a;
}

static inline void ss_remove_face(const ss_half_edges *mesh, size_t face) {
    for (size_t half = 3 * face; half < 3 * face + 3; half++) {
        ss_pair_halves(mesh, mesh->opposite[half], SS_NONE);
        mesh->list.corners[half] = mesh->opposite[half] = SS_NONE;
    }
}

// The first of the half-edges that leave the tail of `half`. It is a border if the vertex has one.
static inline uint32_t ss_fan_start(const ss_half_edges *mesh, uint32_t half) {
    uint32_t at = half;
    while (mesh->opposite[at] != SS_NONE && (at = ss_next_corner(mesh->opposite[at])) != half) {
    }
    return at;
}

static inline uint32_t ss_fan_next(const ss_half_edges *mesh, uint32_t start, uint32_t half) {
    const uint32_t next = mesh->opposite[ss_previous_corner(half)];
    return next == start ? SS_NONE : next;
}

// Declares `half`, which takes each half-edge that leaves a vertex, anticlockwise from `start`.
#define SS_FOR_FAN(half, mesh, start)                                                              \
    for (uint32_t half = (start); (half) != SS_NONE; (half) = ss_fan_next(mesh, start, half))

// These two need room. The face, whose first half-edge is returned, is paired with none.
uint32_t ss_add_vertex(ss_half_edges *mesh, vec3s position);
uint32_t ss_add_face(ss_half_edges *mesh, uint32_t a, uint32_t b, uint32_t c);

// Needs room for two faces.
void ss_split_edge(ss_half_edges *mesh, uint32_t half, vec3s position);

bool ss_can_flip(const ss_half_edges *mesh, uint32_t half);
void ss_flip_edge(const ss_half_edges *mesh, uint32_t half);

// The link condition (Dey et al. 1999). `marks` has a zero for each vertex, before and after.
bool ss_can_collapse(const ss_half_edges *mesh, uint32_t half, bool *marks);

// The tail stays, and moves to `position`. Returns how many faces went.
size_t ss_collapse_edge(const ss_half_edges *mesh, uint32_t half, vec3s position);
