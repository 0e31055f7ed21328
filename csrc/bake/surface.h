// How the source's triangles join up: welded, wound alike, with borders and creases found.
//
// Half-edge 3t + k of triangle t runs from its corner k to its corner k + 1.
#pragma once

#include "bake/source.h"
#include "base/arena.h"

// A run of border edges, or of crease edges, between junctions.
typedef struct {
    uint32_t begin, end; // into ss_surface.chain_edges
    uint32_t first_vertex;
    float length; // in units of ss_surface.size
    bool crease;  // or else a border
} ss_chain;

typedef struct {
    const ss_source *source;
    vec3s low;         // the bounding box's low corner, in the source's units
    double size;       // of the bounding box's longest side
    vec3s *unit;       // the vertices, less `low`, in units of `size`; so are lengths here
    uint32_t *corners; // welded vertices
    bool *flipped;     // corners 1 and 2 are swapped against the source's
    uint32_t *parts;   // the connected part of each triangle; SS_NONE where it is left out
    uint32_t part_count;
    uint32_t *ring;     // the next half-edge on the same edge, round in a circle
    uint32_t *opposite; // SS_NONE on borders and on edges of three or more triangles
    vec3s *normals;     // for each corner
    ss_chain *chains;
    size_t chain_count;
    uint32_t *chain_edges; // one half-edge of each edge, in order along its chain
} ss_surface;

ss_status ss_surface_build(ss_job *job, ss_arena *arena, const ss_source *source,
                           ss_surface *surface);

// The last step of ss_surface_build: fills `normals` and the chains.
ss_status ss_surface_find_creases(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                  ss_surface *surface);

static inline uint32_t ss_next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline uint32_t ss_edge_end(const ss_surface *surface, uint32_t half) {
    return surface->corners[ss_next_corner(half)];
}

// The end of a half-edge that is not `vertex`.
static inline uint32_t ss_other_end(const ss_surface *surface, uint32_t half, uint32_t vertex) {
    return surface->corners[half] == vertex ? ss_edge_end(surface, half) : surface->corners[half];
}

// The source's number for a corner of the surface, and the other way round.
static inline size_t ss_source_corner(const ss_surface *surface, size_t corner) {
    const size_t k = corner % 3;
    return k && surface->flipped[corner / 3] ? corner + 3 - 2 * k : corner;
}

// Perpendicular to a triangle, and twice as long as its area.
static inline vec3s ss_area_vector(const ss_surface *surface, size_t triangle) {
    const uint32_t *corners = surface->corners + 3 * triangle;
    const vec3s a = surface->unit[corners[0]];
    return v3_cross(v3_sub(surface->unit[corners[1]], a), v3_sub(surface->unit[corners[2]], a));
}
