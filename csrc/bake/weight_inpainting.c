// Inpaints unreliable weights: solves Laplace's equation, with the reliable ones as boundary
// values.
#include "bake/weight_inpainting.h"

#include "base/parallel.h"
#include "geometry/graph.h"
#include "geometry/sets.h"
#include "geometry/sparse_weights.h"

#include <string.h>

enum { GRAIN = 8192, KEPT = SS_INFLUENCES + 1 };
// Weights this small are the solver's noise.
static const float NEGLIGIBLE = 1e-3F;

// An edge from an unknown node to a sample whose weights are known.
typedef struct {
    uint32_t node, sample;
    float weight;
} boundary_edge;

typedef struct {
    int32_t blocks[KEPT];
    float weights[KEPT];
} strongest;

typedef struct {
    const ss_inpainting *inpainting;
    ss_graph system; // over the unreliable samples
    uint32_t *samples, *node_of;
    boundary_edge *boundary;
    size_t boundary_count;
    int32_t *known_blocks;     // those with any weight on the boundary
    size_t known_count, first; // the first of those that `solution` has
    ss_channels *solution;
    strongest *found;
} inpainter;

static bool is_unreliable(const inpainter *all, size_t sample) {
    return !(all->inpainting->confidence[sample] > 0);
}

static ss_status number_nodes(ss_arena *scratch, inpainter *all) {
    const size_t count = all->inpainting->graph.count;
    SS_ALLOC(scratch, all->node_of, count);
    for (size_t sample = 0; sample < count; sample++)
        if (is_unreliable(all, sample)) all->node_of[sample] = (uint32_t)all->system.count++;
    SS_ALLOC(scratch, all->samples, all->system.count);
    for (uint32_t sample = 0; sample < count; sample++)
        if (is_unreliable(all, sample)) all->samples[all->node_of[sample]] = sample;
    return SS_OK;
}

// With inverse lengths as edge weights, a linear ramp of weights stays linear.
static ss_status join_nodes(ss_arena *scratch, inpainter *all, uint32_t *parts) {
    const size_t nodes = all->system.count;
    ss_graph_edge *edges;
    size_t edge_count = 0;
    SS_ALLOC(scratch, edges, SS_MAX_ADJACENT * nodes);
    // Most of this is never touched.
    SS_ALLOC(scratch, all->boundary, SS_MAX_ADJACENT * nodes);
    for (uint32_t node = 0; node < nodes; node++) {
        uint32_t joined[SS_MAX_ADJACENT];
        for (int k = ss_joined_to(all->inpainting, all->samples[node], joined); k-- > 0;) {
            const float weight =
                1 / glm_clamp(ss_step(all->inpainting, all->samples[node], joined[k]), 0.02F, 1000);
            if (is_unreliable(all, joined[k])) {
                edges[edge_count++] = (ss_graph_edge){{node, all->node_of[joined[k]]}, weight / 2};
                ss_sets_join(parts, node, all->node_of[joined[k]]);
            } else {
                all->boundary[all->boundary_count++] = (boundary_edge){node, joined[k], weight};
            }
        }
    }
    SS_TRY(ss_graph_from_edges(scratch, nodes, edges, edge_count, SS_ALL_EDGES, &all->system));
    ss_arena_release(scratch, edges);
    return SS_OK;
}

static ss_status build_graph(ss_arena *scratch, inpainter *all) {
    const ss_graph *system = &all->system;
    uint32_t *parts;
    bool *has_boundary;
    SS_ALLOC(scratch, has_boundary, system->count);
    SS_TRY(ss_sets_new(scratch, system->count, &parts));
    SS_TRY(join_nodes(scratch, all, parts));
    for (size_t i = 0; i < all->boundary_count; i++)
        has_boundary[ss_sets_find(parts, all->boundary[i].node)] = true;
    // A component with no reliable neighbour takes the mean of its own weights.
    for (uint32_t node = 0; node < system->count; node++)
        if (!has_boundary[ss_sets_find(parts, node)])
            all->boundary[all->boundary_count++] = (boundary_edge){node, all->samples[node], 1e-4F};
    for (size_t i = 0; i < all->boundary_count; i++)
        system->anchors[all->boundary[i].node] += all->boundary[i].weight;
    return SS_OK;
}

static void keep_strongest(void *context, size_t begin, size_t end) {
    const inpainter *all = context;
    for (size_t node = begin; node < end; node++) {
        strongest *found = &all->found[node];
        for (size_t c = 0; c < SS_CHANNELS && all->first + c < all->known_count; c++) {
            const float weight = all->solution[node][c] - NEGLIGIBLE;
            int weakest = 0;
            for (int k = 1; k < KEPT; k++)
                if (found->weights[k] < found->weights[weakest]) weakest = k;
            if (!(weight > found->weights[weakest])) continue;
            found->weights[weakest] = weight;
            found->blocks[weakest] = all->known_blocks[all->first + c];
        }
    }
}

// Gives each block one more than its index in `known_blocks`, or zero.
static void list_known_blocks(inpainter *all, uint32_t *ranks) {
    const ss_inpainting *inpainting = all->inpainting;
    for (size_t i = 0; i < SS_INFLUENCES * all->boundary_count; i++) {
        const size_t at = SS_INFLUENCES * (size_t)all->boundary[i / SS_INFLUENCES].sample;
        const int32_t block = inpainting->blocks[at + i % SS_INFLUENCES];
        if (ranks[block]) continue;
        all->known_blocks[all->known_count++] = block;
        ranks[block] = (uint32_t)all->known_count;
    }
}

static ss_status solve(ss_job *job, ss_arena *scratch, inpainter *all) {
    const ss_inpainting *inpainting = all->inpainting;
    const size_t nodes = all->system.count;
    ss_multigrid *solver;
    ss_channels *rhs;
    uint32_t *ranks;
    SS_TRY(ss_multigrid_build(job, scratch, &all->system, &solver));
    SS_ALLOC(scratch, rhs, nodes);
    SS_ALLOC(scratch, all->solution, nodes);
    SS_ALLOC(scratch, all->found, nodes);
    SS_ALLOC(scratch, all->known_blocks, inpainting->block_count);
    SS_ALLOC(scratch, ranks, inpainting->block_count);
    list_known_blocks(all, ranks);
    for (all->first = 0; all->first < all->known_count; all->first += SS_CHANNELS) {
        memset(rhs, 0, nodes * sizeof *rhs);
        for (const boundary_edge *edge = all->boundary; edge < all->boundary + all->boundary_count;
             edge++)
            for (size_t k = 0; k < SS_INFLUENCES; k++) {
                const size_t at = SS_INFLUENCES * (size_t)edge->sample + k;
                const size_t c = ranks[inpainting->blocks[at]] - 1 - all->first;
                if (c < SS_CHANNELS) rhs[edge->node][c] += edge->weight * inpainting->weights[at];
            }
        SS_TRY(ss_multigrid_solve(job, solver, rhs, all->solution));
        SS_TRY(ss_parallel_job(job, nodes, GRAIN, keep_strongest, all));
    }
    return SS_OK;
}

static void write_weights(void *context, size_t begin, size_t end) {
    const inpainter *all = context;
    ss_weight_sums sums = {0};
    for (size_t node = begin; node < end; node++) {
        const size_t at = SS_INFLUENCES * (size_t)all->samples[node];
        for (int k = 0; k < KEPT; k++)
            ss_add_weight(&sums, all->found[node].blocks[k], all->found[node].weights[k]);
        if (sums.count)
            ss_take_weights(&sums, SS_INFLUENCES, all->inpainting->blocks + at,
                            all->inpainting->weights + at);
    }
}

ss_status ss_inpaint_weights(ss_job *job, const ss_inpainting *inpainting) {
    SS_SCRATCH(scratch);
    inpainter all = {.inpainting = inpainting};
    SS_TRY(ss_find_confidence(job, inpainting));
    SS_TRY(number_nodes(scratch, &all));
    if (!all.system.count) return SS_OK;
    SS_TRY(build_graph(scratch, &all));
    SS_TRY(solve(job, scratch, &all));
    return ss_parallel_job(job, all.system.count, GRAIN, write_weights, &all);
}
