// Coarsens a multigrid level by double pairwise aggregation (Notay, "An aggregation-based algebraic
// multigrid method", 2010).
#include "geometry/aggregation.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <math.h>

// A pair is refused if its edge is this much weaker than its nodes: smoothing could not part them.
static const float WORST_PAIR = 6;

typedef struct {
    const ss_graph *graph;
    ss_multigrid_level *level;
    ss_graph *coarse;
    size_t *first_spills; // for each tile
    size_t *first_arcs;   // of the coarse graph, for each tile
} aggregator;

static void count_arcs(void *context, size_t begin, size_t end) {
    const aggregator *join = context;
    const ss_graph *graph = join->graph;
    size_t all = 0, near = 0, spills = 0;
    for (size_t node = begin; node < end; node++) {
        const ss_arc *arcs = graph->arcs + graph->starts[node];
        uint32_t within = 0;
        for (size_t k = 0; k < graph->degrees[node]; k++)
            within += arcs[k].to - begin < SS_TILE;
        near += within;
        spills += within > SS_ROW_ARCS ? within - SS_ROW_ARCS : 0;
        all += graph->degrees[node];
    }
    join->level->far_starts[begin / SS_TILE + 1] = all - near;
    join->first_spills[begin / SS_TILE + 1] = spills;
    join->first_arcs[begin / SS_TILE + 1] = all;
}

// A full row keeps its strongest arcs. Returns the one that is left out.
static ss_near_arc displace_weakest(ss_arc_row *row, ss_near_arc arc) {
    int weakest = 0;
    for (int k = 1; k < SS_ROW_ARCS; k++)
        if (row->weights[k] < row->weights[weakest]) weakest = k;
    if (arc.weight <= row->weights[weakest]) return arc;
    const ss_near_arc displaced = {row->offsets[weakest], row->weights[weakest]};
    row->weights[weakest] = arc.weight;
    row->offsets[weakest] = (uint16_t)arc.offset;
    return displaced;
}

static void fill_rows(const aggregator *join, size_t begin, size_t end) {
    const ss_graph *graph = join->graph;
    const ss_multigrid_level *level = join->level;
    ss_far_arc *far = level->far_arcs + level->far_starts[begin / SS_TILE];
    size_t spilled = join->first_spills[begin / SS_TILE];
    for (size_t node = begin; node < end; node++) {
        const ss_arc *arcs = graph->arcs + graph->starts[node];
        ss_arc_row *row = &level->rows[node];
        float diagonal = graph->anchors[node], far_sum = 0;
        for (size_t k = 0; k < SS_ROW_ARCS; k++)
            row->offsets[k] = (uint16_t)((node - begin) * sizeof(ss_channels));
        for (size_t k = 0, filled = 0, degree = graph->degrees[node]; k < degree; k++) {
            const ss_arc arc = arcs[k];
            const uint32_t offset = (uint32_t)((arc.to - begin) * sizeof(ss_channels));
            diagonal += arc.weight;
            if (arc.to - begin >= SS_TILE) {
                *far++ = (ss_far_arc){(uint32_t)node, arc.to, arc.weight};
                far_sum += fabsf(arc.weight);
            } else if (filled < SS_ROW_ARCS) {
                row->weights[filled] = arc.weight;
                row->offsets[filled++] = (uint16_t)offset;
            } else {
                level->spills[spilled++] = displace_weakest(row, (ss_near_arc){offset, arc.weight});
            }
        }
        // Smoothing is sure to converge if the stiffness is over half this sum (Baker et al.,
        // "Multigrid Smoothers for Ultraparallel Computing", 2011).
        const float damped = 0.6F * (diagonal + far_sum);
        const float stiffness = damped > diagonal ? damped : diagonal;
        level->spill_starts[node + 1] = (uint32_t)spilled;
        level->diagonals[node] = diagonal;
        level->steps[node] = stiffness > 1e-12F ? 1 / stiffness : 0;
    }
}

// One round of pairing within a tile.
typedef struct {
    float compliances[SS_TILE];   // one over the stiffness; minus infinity once it has a pair
    uint16_t members[SS_TILE][2]; // of each pair; the same twice where one stays single
    uint16_t pair_of[SS_TILE];
    uint16_t count;
} pairing;

static void add_pair(pairing *round, uint16_t a, uint16_t b) {
    round->compliances[a] = round->compliances[b] = -INFINITY;
    round->members[round->count][0] = a;
    round->members[round->count][1] = b;
    round->pair_of[a] = round->pair_of[b] = round->count++;
}

// The best so far, as the bits of its quality above its number, so that integers can compare them.
static inline int64_t better_partner(int64_t best, float weight, float compliances,
                                     uint16_t partner) {
    const float quality = weight * compliances;
    const uint32_t bits = ss_float_bits(quality);
    const bool usable = (quality > 1 / WORST_PAIR) & (weight > 0);
    const int64_t offer = ((int64_t)bits << 16 | (uint16_t)~partner) & -(int64_t)usable;
    return offer > best ? offer : best;
}

static void pair_nodes(const ss_arc_row *rows, size_t count, pairing *round) {
    for (uint16_t node = 0; node < (uint16_t)count; node++) {
        const float own = round->compliances[node];
        if (own < 0) continue;
        int64_t best = (uint16_t)~node;
        for (int k = 0; k < SS_ROW_ARCS; k++) {
            const uint16_t other = rows[node].offsets[k] / sizeof(ss_channels);
            best =
                better_partner(best, rows[node].weights[k], own + round->compliances[other], other);
        }
        add_pair(round, node, (uint16_t)~best);
    }
}

static void pair_pairs(const ss_arc_row *rows, const pairing *first, pairing *round) {
    float weights[SS_TILE] = {0};
    for (uint16_t pair = 0; pair < first->count; pair++) {
        const float own = round->compliances[pair];
        if (own < 0) continue;
        round->compliances[pair] = -INFINITY;
        const uint16_t *members = first->members[pair];
        uint16_t others[2 * SS_ROW_ARCS];
        int count = 0;
        for (int member = 0; member <= (members[0] != members[1]); member++) {
            const ss_arc_row *row = &rows[members[member]];
            for (int k = 0; k < SS_ROW_ARCS; k++, count++) {
                others[count] = first->pair_of[row->offsets[k] / sizeof(ss_channels)];
                weights[others[count]] += row->weights[k];
            }
        }
        int64_t best = (uint16_t)~pair;
        for (int k = 0; k < count; k++) {
            const uint16_t other = others[k];
            best = better_partner(best, weights[other], own + round->compliances[other], other);
            weights[other] = 0;
        }
        add_pair(round, pair, (uint16_t)~best);
    }
}

// Leaves the parents numbered within the tile.
static void pair_tile(void *context, size_t begin, size_t end) {
    const aggregator *join = context;
    const ss_multigrid_level *level = join->level;
    fill_rows(join, begin, end);
    const float *steps = level->steps + begin;
    pairing first = {0}, second = {0};
    // Smoothing solves a node that has no arcs. All such share an idle parent.
    const uint32_t *degrees = join->graph->degrees + begin;
    for (size_t i = 0; i < end - begin; i++)
        first.compliances[i] = degrees[i] ? steps[i] : -INFINITY;
    pair_nodes(level->rows + begin, end - begin, &first);
    for (size_t pair = 0; pair < first.count; pair++) {
        const uint16_t a = first.members[pair][0], b = first.members[pair][1];
        second.compliances[pair] = a == b ? steps[a] : steps[a] * steps[b] / (steps[a] + steps[b]);
    }
    pair_pairs(level->rows + begin, &first, &second);
    bool idle = false;
    for (size_t i = 0; i < end - begin; i++) {
        level->parents[begin + i] = degrees[i] ? second.pair_of[first.pair_of[i]] : second.count;
        idle |= !degrees[i];
    }
    level->first_parents[begin / SS_TILE + 1] = second.count + idle;
}

static void number_parents(void *context, size_t begin, size_t end) {
    const ss_multigrid_level *level = context;
    const uint32_t first = (uint32_t)level->first_parents[begin / SS_TILE];
    for (size_t node = begin; node < end; node++)
        level->parents[node] += first;
}

static void contract_tile(void *context, size_t begin, size_t end) {
    const aggregator *join = context;
    const ss_graph *fine = join->graph, *coarse = join->coarse;
    const uint32_t *parents = join->level->parents;
    const size_t *range = join->level->first_parents + begin / SS_TILE;
    uint16_t children[SS_TILE][4];
    uint8_t sizes[SS_TILE] = {0};
    for (size_t node = begin; node < end; node++) {
        const size_t parent = parents[node] - range[0];
        if (fine->degrees[node]) children[parent][sizes[parent]++] = (uint16_t)(node - begin);
    }
    ss_arc_memory memory = {0};
    size_t start = join->first_arcs[begin / SS_TILE];
    for (uint32_t parent = (uint32_t)range[0]; parent < range[1]; parent++) {
        uint32_t degree = 0;
        for (size_t child = 0; child < sizes[parent - range[0]]; child++) {
            const size_t node = begin + children[parent - range[0]][child];
            const ss_arc *arc = fine->arcs + fine->starts[node], *last = arc + fine->degrees[node];
            coarse->anchors[parent] += fine->anchors[node];
            for (; arc < last; arc++)
                degree = ss_add_arc(memory, coarse->arcs + start, degree, parent,
                                    (ss_arc){parents[arc->to], arc->weight});
        }
        coarse->starts[parent] = start;
        coarse->degrees[parent] = degree;
        start += degree;
    }
}

ss_status ss_aggregate(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_graph *graph,
                       ss_multigrid_level *level, ss_graph *coarse) {
    const size_t count = graph->count, tiles = ss_range_count(count, SS_TILE);
    aggregator join = {graph, level, coarse, NULL, NULL};
    *level = (ss_multigrid_level){.count = count, .anchors = graph->anchors};
    SS_ALLOC(scratch, join.first_arcs, tiles + 1);
    SS_ALLOC(scratch, join.first_spills, tiles + 1);
    SS_ALLOC(arena, level->far_starts, tiles + 1);
    SS_TRY(ss_parallel_job(job, count, SS_TILE, count_arcs, &join));
    SS_ALLOC(arena, level->far_arcs, ss_running_sum(level->far_starts, tiles));
    SS_ALLOC(arena, level->spills, ss_running_sum(join.first_spills, tiles));
    SS_ALLOC(arena, level->spill_starts, count + 1);
    SS_ALLOC(arena, level->rows, count);
    SS_ALLOC(arena, level->diagonals, count);
    SS_ALLOC(arena, level->steps, count);
    SS_ALLOC(arena, level->parents, count);
    SS_ALLOC(arena, level->first_parents, tiles + 1);
    SS_TRY(ss_parallel_job(job, count, SS_TILE, pair_tile, &join));
    coarse->count = ss_running_sum(level->first_parents, tiles);
    ss_parallel_for(count, SS_TILE, number_parents, level);
    SS_ALLOC(arena, coarse->anchors, coarse->count);
    SS_ALLOC(scratch, coarse->starts, coarse->count);
    SS_ALLOC(scratch, coarse->degrees, coarse->count);
    SS_ALLOC(scratch, coarse->arcs, ss_running_sum(join.first_arcs, tiles));
    return ss_parallel_job(job, count, SS_TILE, contract_tile, &join);
}
