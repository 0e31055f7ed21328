// The surface within reach of a border between blocks, by Dijkstra's search over the vertices and
// over extra nodes on the edges (Lanthier, Maheshwari and Sack 1997). Lengths are the surface's.
#pragma once

#include "paint/label_argmax.h"

enum { SS_MAX_EDGE_STEPS = 96, SS_MAX_BORDERS = SS_MAX_LABEL_BORDERS + 6 };

typedef struct {
    const ss_label_weights *input;
    ss_surface surface;
    float reach;           // half the gap's width, in units of the surface's size
    uint32_t *first_nodes; // for each half-edge: its inner nodes, from the lower vertex on
    uint8_t *steps;        // for each half-edge: one more than its inner nodes
    float *distances;      // for each node, and at most `reach`; the vertices come first
} ss_gaps;

// All that decides which points of one triangle are in a gap.
typedef struct {
    vec3s borders[SS_MAX_BORDERS][2];
    int border_count, node_count;
    struct {
        vec3s position;
        float reach2;
    } nodes[3 * SS_MAX_EDGE_STEPS];
} ss_gap_patch;

ss_status ss_gaps_find(ss_job *job, ss_arena *arena, const ss_label_weights *input, double gap,
                       ss_gaps *gaps);

// The point with these weights of a triangle's corners, in the source's order.
static inline vec3s ss_gaps_point(const ss_gaps *gaps, uint32_t triangle, vec3s weights) {
    const vec3s *unit = gaps->surface.unit;
    const uint32_t *face = gaps->input->source->faces + 3 * (size_t)triangle;
    return v3_barycentric(unit[face[0]], unit[face[1]], unit[face[2]], weights.y, weights.z);
}

void ss_gaps_patch(const ss_gaps *gaps, uint32_t triangle, ss_gap_patch *patch);

bool ss_gap_contains(const ss_gaps *gaps, const ss_gap_patch *patch, vec3s point);
