// The levels of a multigrid solver: aggregation.c makes them, and multigrid.c cycles through them.
//
// Nodes are taken in tiles, which fit the cache and have a thread each. No aggregate leaves its
// tile.
#pragma once

#include "geometry/graph.h"

enum { SS_TILE = 1024, SS_ROW_ARCS = 8 };

// An arc within a tile names its other end by its offset in bytes in a tile of ss_channels.
typedef struct {
    uint32_t offset;
    float weight;
} ss_near_arc;

// A node's strongest arcs within its tile, padded with weights of zero to save a sweep its
// branches.
typedef struct {
    float weights[SS_ROW_ARCS];
    uint16_t offsets[SS_ROW_ARCS];
} ss_arc_row;

// An arc that leaves its tile.
typedef struct {
    uint32_t from, to;
    float weight;
} ss_far_arc;

typedef struct {
    size_t count;
    ss_arc_row *rows;
    ss_near_arc *spills;      // the arcs that rows have no room for
    uint32_t *spill_starts;   // for each node, and one more
    const float *anchors;     // as ss_graph has them
    float *diagonals, *steps; // the sum of a node's weights, and its smoothing step
    ss_far_arc *far_arcs;
    size_t *far_starts;    // for each tile, and one more
    uint32_t *parents;     // in the next level
    size_t *first_parents; // for each tile, and one more
} ss_multigrid_level;

// Lays `graph` out as `level`, in `arena`, and joins its nodes by about four into `coarse`, whose
// arcs are left in `scratch`.
ss_status ss_aggregate(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_graph *graph,
                       ss_multigrid_level *level, ss_graph *coarse);
