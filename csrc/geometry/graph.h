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
    size_t *starts; // node i has the arcs [starts[i], starts[i + 1]); each edge is there twice
    ss_arc *arcs;
    float *anchors;
} ss_graph;

// Sums the arcs that have the same ends, and drops those from a node to itself.
ss_status ss_graph_compact(ss_graph *graph);

enum { SS_CHANNELS = 8 };

typedef float ss_channels __attribute__((vector_size(SS_CHANNELS * sizeof(float))));

typedef struct ss_multigrid ss_multigrid;

// Prepares to solve A x = b. The solver keeps using `graph`.
ss_status ss_multigrid_build(ss_job *job, ss_arena *arena, const ss_graph *graph,
                             ss_multigrid **solver);

// Solves eight systems at once, starting from zero. `b` is overwritten.
ss_status ss_multigrid_solve(ss_job *job, ss_multigrid *solver, ss_channels *b, ss_channels *x);
