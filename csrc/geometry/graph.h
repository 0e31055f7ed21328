// A weighted graph Laplacian: (A x)[i] = anchors[i] x[i] + the sum of weight (x[i] - x[to]).
// Kept as differences, it stays exact for smooth x where a row of a matrix would cancel.
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    uint32_t to;
    float weight;
} ss_arc;

typedef struct {
    size_t count;
    size_t *starts;    // each node's first arc; there may be unused ones between nodes
    uint32_t *degrees; // each edge is an arc of both its ends
    ss_arc *arcs;
    float *anchors; // for each node: the total weight of its edges to the boundary
} ss_graph;

// One with no weight does not conduct, and the weights of edges between the same two nodes add up.
// The solver suits weights from 1e-6 to 1e6.
typedef struct {
    uint32_t ends[2];
    float weight;
} ss_graph_edge;

static inline bool ss_is_edge(const ss_graph_edge *edge) {
    return edge->weight > 0 && edge->ends[0] != edge->ends[1];
}

typedef enum { SS_CONDUCTING_EDGES, SS_ALL_EDGES } ss_edge_choice;

// A graph of `node_count` nodes with no anchors. Edges that lead past the last node are left out.
// Each node's arcs are in the edges' order, and `starts` has one more entry for their end.
ss_status ss_graph_from_edges(ss_arena *arena, size_t node_count, const ss_graph_edge *edges,
                              size_t edge_count, ss_edge_choice choice, ss_graph *graph);

// Remembers where arcs were put. It starts zeroed, and serves one node after another.
enum { SS_ARC_MEMORY = 1024 };
typedef uint32_t ss_arc_memory[SS_ARC_MEMORY];

// Adds an arc to the `degree` that `from` has in `row`, and returns the new degree. Arcs to one
// node are summed, but for a rare few, and those to `from` are dropped. There must be room for one
// more.
static inline uint32_t ss_add_arc(ss_arc_memory memory, ss_arc *row, uint32_t degree, uint32_t from,
                                  ss_arc arc) {
    uint32_t *remembered = &memory[arc.to % SS_ARC_MEMORY];
    row[degree] = (ss_arc){arc.to, 0};
    uint32_t slot = *remembered < degree ? *remembered : degree;
    slot += (degree - slot) & -(uint32_t)(row[slot].to != arc.to);
    row[slot].weight += arc.weight;
    *remembered = slot;
    return degree + ((slot == degree) & (arc.to != from));
}

enum { SS_CHANNELS = 8 };

typedef float ss_channels __attribute__((vector_size(SS_CHANNELS * sizeof(float))));

typedef struct ss_multigrid ss_multigrid;

// Prepares to solve A x = b. The solver keeps using the graph's anchors. It is fastest where nodes
// that are joined have numbers that are near.
ss_status ss_multigrid_build(ss_job *job, ss_arena *arena, const ss_graph *graph,
                             ss_multigrid **solver);

// Solves eight systems at once, starting from zero. `b` is overwritten.
ss_status ss_multigrid_solve(ss_job *job, ss_multigrid *solver, ss_channels *b, ss_channels *x);
