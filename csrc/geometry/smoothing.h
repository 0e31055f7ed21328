// The multigrid solver's Gauss-Seidel sweep and matrix product, on one tile of a level.
#pragma once

#include "base/cpu.h"
#include "geometry/aggregation.h"

#define AT(tile, offset) (*(const ss_channels *)((const char *)(tile) + (offset)))

typedef struct {
    const ss_far_arc *begin, *end;
} far_arcs;

SS_INLINE far_arcs far_arcs_of(const ss_multigrid_level *graph, size_t first_node) {
    const size_t *starts = graph->far_starts + first_node / SS_TILE;
    return (far_arcs){graph->far_arcs + starts[0], graph->far_arcs + starts[1]};
}

// The arrays that the next tile will need. A sweep has time to spare for fetching them.
typedef struct {
    int count;
    const ss_channels *arrays[5];
} upcoming;

// `b` and `x` are those of the tile that starts at `begin`.
SS_INLINE void relax(const ss_multigrid_level *graph, size_t begin, size_t i, const ss_channels *b,
                     ss_channels *x) {
    const size_t node = begin + i;
    const ss_arc_row *row = &graph->rows[node];
    ss_channels even = b[i], odd = -graph->diagonals[node] * x[i];
    for (int k = 0; k < SS_ROW_ARCS; k += 2) {
        even += row->weights[k] * AT(x, row->offsets[k]);
        odd += row->weights[k + 1] * AT(x, row->offsets[k + 1]);
    }
    for (size_t k = graph->spill_starts[node]; k < graph->spill_starts[node + 1]; k++)
        odd += graph->spills[k].weight * AT(x, graph->spills[k].offset);
    // Far from an anchor this decays into slow denormals; adding and taking away clears them.
    x[i] = (x[i] + 1e-12F + graph->steps[node] * (even + odd)) - 1e-12F;
}

// Each node waits for the one before it, so distant runs of a tile are swept in turn. With a power
// of two of them, each load would be mistaken for the store before it, some pages away.
SS_INLINE void sweep(ss_multigrid_level graph, size_t begin, size_t end, bool forward,
                     const ss_channels *b, ss_channels *x, upcoming next) {
    enum { RUNS = 3 };
    const size_t count = end - begin, run = count / RUNS;
    for (size_t i = RUNS * run; i < count && forward; i++)
        relax(&graph, begin, i, b, x);
    for (size_t turn = 0; turn < run; turn++) {
        const size_t ahead = end + RUNS * turn;
        for (size_t k = 0; k < RUNS && ahead + RUNS <= graph.count; k++) {
            __builtin_prefetch(graph.rows + ahead + k, 0, 2);
            for (int array = 0; array < next.count && k % 2 == 0; array++)
                __builtin_prefetch(next.arrays[array] + ahead + k, 0, 2);
        }
        for (size_t k = 0; k < RUNS; k++)
            relax(&graph, begin, forward ? k * run + turn : (RUNS - k) * run - 1 - turn, b, x);
    }
    for (size_t i = count; i > RUNS * run && !forward; i--)
        relax(&graph, begin, i - 1, b, x);
}

// Adds a row of A x, without its far arcs, to `sum`.
SS_INLINE void add_row(ss_channels *sum, const ss_multigrid_level *graph, const ss_channels *x,
                       size_t begin, size_t node) {
    const ss_arc_row *row = &graph->rows[node];
    const ss_channels own = x[node], *tile = x + begin;
    ss_channels even = *sum, odd = graph->anchors[node] * own;
    for (int k = 0; k < SS_ROW_ARCS; k += 2) {
        even += row->weights[k] * (own - AT(tile, row->offsets[k]));
        odd += row->weights[k + 1] * (own - AT(tile, row->offsets[k + 1]));
    }
    for (size_t k = graph->spill_starts[node]; k < graph->spill_starts[node + 1]; k++)
        odd += graph->spills[k].weight * (own - AT(tile, graph->spills[k].offset));
    *sum = even + odd;
}
