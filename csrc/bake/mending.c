// Harmonic weights for the doubted places, held by the trusted ones around them.
#include "bake/mending.h"

#include "base/parallel.h"
#include "geometry/graph.h"
#include "geometry/sets.h"
#include "geometry/shares.h"

#include <string.h>

enum { GRAIN = 8192, KEPT = SS_INFLUENCES + 1 };
// Weights this small are the solver's noise.
static const float NEGLIGIBLE = 1e-3F;

// The weights of `place` pull on a node.
typedef struct {
    uint32_t node, place;
    float weight;
} tie;

typedef struct {
    int32_t blocks[KEPT];
    float weights[KEPT];
} strongest;

typedef struct {
    const ss_mending *mending;
    ss_graph graph; // of the doubted places
    uint32_t *places, *node_of;
    tie *ties;
    size_t tie_count;
    int32_t *pulling;            // the blocks that pull on any node
    size_t pulling_count, first; // the first of those that `solution` has
    ss_channels *solution;
    strongest *found;
} mender;

static bool is_doubted(const mender *all, size_t place) {
    return !(all->mending->trust[place] > 0);
}

static ss_status number_nodes(ss_arena *scratch, mender *all) {
    const size_t count = all->mending->ground.count;
    SS_ALLOC(scratch, all->node_of, count);
    for (size_t place = 0; place < count; place++)
        if (is_doubted(all, place)) all->node_of[place] = (uint32_t)all->graph.count++;
    SS_ALLOC(scratch, all->places, all->graph.count);
    for (uint32_t place = 0; place < count; place++)
        if (is_doubted(all, place)) all->places[all->node_of[place]] = place;
    return SS_OK;
}

static void add_tie(mender *all, tie added) {
    if (all->ties) {
        all->ties[all->tie_count] = added;
        all->graph.anchors[added.node] += added.weight;
    }
    all->tie_count++;
}

// Counts the arcs and ties, or lists them once there is room. Springs as stiff as they are short
// leave a straight run of weights straight.
static void join_nodes(mender *all, uint32_t *parts) {
    const ss_graph *graph = &all->graph;
    for (uint32_t node = 0; node < graph->count; node++) {
        uint32_t joined[SS_MOST_BESIDE];
        for (int k = ss_joined_to(all->mending, all->places[node], joined); k-- > 0;) {
            const float weight =
                1 / glm_clamp(ss_step(all->mending, all->places[node], joined[k]), 0.02F, 1000);
            const uint32_t other = all->node_of[joined[k]];
            if (!is_doubted(all, joined[k])) {
                add_tie(all, (tie){node, joined[k], weight});
            } else if (graph->arcs) {
                graph->arcs[graph->starts[node] + graph->degrees[node]++] =
                    (ss_arc){other, weight / 2};
                graph->arcs[graph->starts[other] + graph->degrees[other]++] =
                    (ss_arc){node, weight / 2};
                ss_sets_join(parts, node, other);
            } else {
                graph->starts[node + 1]++, graph->starts[other + 1]++;
            }
        }
    }
}

static ss_status build_graph(ss_arena *scratch, mender *all) {
    ss_graph *graph = &all->graph;
    uint32_t *parts;
    bool *is_held;
    SS_ALLOC(scratch, graph->starts, graph->count + 1);
    SS_ALLOC(scratch, graph->degrees, graph->count);
    SS_ALLOC(scratch, graph->anchors, graph->count);
    SS_ALLOC(scratch, is_held, graph->count);
    SS_TRY(ss_sets_new(scratch, graph->count, &parts));
    join_nodes(all, parts);
    SS_ALLOC(scratch, graph->arcs, ss_running_sum(graph->starts, graph->count));
    SS_ALLOC(scratch, all->ties, all->tie_count + graph->count);
    all->tie_count = 0;
    join_nodes(all, parts);
    for (size_t i = 0; i < all->tie_count; i++)
        is_held[ss_sets_find(parts, all->ties[i].node)] = true;
    // A loose part that is in doubt all over takes the mean of its own weights.
    for (uint32_t node = 0; node < graph->count; node++)
        if (!is_held[ss_sets_find(parts, node)])
            add_tie(all, (tie){node, all->places[node], 1e-4F});
    return SS_OK;
}

static void keep_strongest(void *context, size_t begin, size_t end) {
    const mender *all = context;
    for (size_t node = begin; node < end; node++) {
        strongest *found = &all->found[node];
        for (size_t c = 0; c < SS_CHANNELS && all->first + c < all->pulling_count; c++) {
            const float weight = all->solution[node][c] - NEGLIGIBLE;
            int weakest = 0;
            for (int k = 1; k < KEPT; k++)
                if (found->weights[k] < found->weights[weakest]) weakest = k;
            if (!(weight > found->weights[weakest])) continue;
            found->weights[weakest] = weight;
            found->blocks[weakest] = all->pulling[all->first + c];
        }
    }
}

// Gives each block one more than its place in `pulling`, or zero.
static void list_pulling(mender *all, uint32_t *ranks) {
    const ss_mending *mending = all->mending;
    for (size_t i = 0; i < SS_INFLUENCES * all->tie_count; i++) {
        const size_t at = SS_INFLUENCES * (size_t)all->ties[i / SS_INFLUENCES].place;
        const int32_t block = mending->blocks[at + i % SS_INFLUENCES];
        if (ranks[block]) continue;
        all->pulling[all->pulling_count++] = block;
        ranks[block] = (uint32_t)all->pulling_count;
    }
}

static ss_status solve(ss_job *job, ss_arena *scratch, mender *all) {
    const ss_mending *mending = all->mending;
    const size_t nodes = all->graph.count;
    ss_multigrid *solver;
    ss_channels *pulls;
    uint32_t *ranks;
    SS_TRY(ss_multigrid_build(job, scratch, &all->graph, &solver));
    SS_ALLOC(scratch, pulls, nodes);
    SS_ALLOC(scratch, all->solution, nodes);
    SS_ALLOC(scratch, all->found, nodes);
    SS_ALLOC(scratch, all->pulling, mending->block_count);
    SS_ALLOC(scratch, ranks, mending->block_count);
    list_pulling(all, ranks);
    for (all->first = 0; all->first < all->pulling_count; all->first += SS_CHANNELS) {
        memset(pulls, 0, nodes * sizeof *pulls);
        for (const tie *pull = all->ties; pull < all->ties + all->tie_count; pull++)
            for (size_t k = 0; k < SS_INFLUENCES; k++) {
                const size_t at = SS_INFLUENCES * (size_t)pull->place + k;
                const size_t c = ranks[mending->blocks[at]] - 1 - all->first;
                if (c < SS_CHANNELS) pulls[pull->node][c] += pull->weight * mending->weights[at];
            }
        SS_TRY(ss_multigrid_solve(job, solver, pulls, all->solution));
        SS_TRY(ss_parallel_job(job, nodes, GRAIN, keep_strongest, all));
    }
    return SS_OK;
}

static void write_weights(void *context, size_t begin, size_t end) {
    const mender *all = context;
    ss_tally tally = {0};
    for (size_t node = begin; node < end; node++) {
        const size_t at = SS_INFLUENCES * (size_t)all->places[node];
        for (int k = 0; k < KEPT; k++)
            ss_tally_add(&tally, all->found[node].blocks[k], all->found[node].weights[k]);
        if (tally.count)
            ss_tally_take(&tally, SS_INFLUENCES, all->mending->blocks + at,
                          all->mending->weights + at);
    }
}

static ss_status mend(ss_job *job, ss_arena *scratch, mender *all) {
    SS_TRY(ss_find_doubts(job, scratch, all->mending));
    ss_arena_free(scratch);
    SS_TRY(number_nodes(scratch, all));
    if (!all->graph.count) return SS_OK;
    SS_TRY(build_graph(scratch, all));
    SS_TRY(solve(job, scratch, all));
    return ss_parallel_job(job, all->graph.count, GRAIN, write_weights, all);
}

ss_status ss_mend_weights(ss_job *job, const ss_mending *mending) {
    ss_arena scratch = {0};
    const ss_status status = mend(job, &scratch, &(mender){.mending = mending});
    ss_arena_free(&scratch);
    return status;
}
