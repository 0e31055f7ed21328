// Solves for each block's harmonic weight at each soft surfel, eases the weights, and keeps the
// strongest four.
#include "bake/laplacian.h"

#include "base/parallel.h"

#include <string.h>

// Weights this small are the solver's noise. Taking it off all of them drops them without a jump.
static const float NEGLIGIBLE = 2e-3F;

typedef struct {
    ss_structure *structure;
    ss_laplacian laplacian;
    uint8_t *channels;
    uint32_t *nearest, *queue;
    ss_channels *solution;
    float *runners_up; // for each soft surfel, the strongest weight that is left out
    // The block of each channel of a pass, for each node; NULL where blocks have their own channel.
    uint32_t *channel_blocks, *queues;
    int first_channel;
} weigher;

// A channel's blocks are sought only where its weight counts.
static void clear_blocks(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    for (size_t c = 0; c < SS_CHANNELS; c++) {
        uint32_t *channel_blocks = weigh->channel_blocks + c * weigh->structure->soft_count;
        for (size_t node = begin; node < end; node++)
            channel_blocks[node] = SS_NONE - !(weigh->solution[node][c] > NEGLIGIBLE / 2);
    }
}

static void find_channel_blocks(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    const size_t nodes = weigh->structure->soft_count;
    for (size_t c = begin; c < end; c++)
        ss_nearest_blocks(&weigh->laplacian, weigh->channels, weigh->first_channel + (int)c,
                          weigh->queues + c * (nodes + 1), weigh->channel_blocks + c * nodes);
}

static void keep_strongest(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    const ss_structure *structure = weigh->structure;
    for (size_t node = begin; node < end; node++) {
        float *weights = structure->blend.weights + SS_INFLUENCES * node;
        int32_t *blocks = structure->blend.blocks + SS_INFLUENCES * node;
        for (size_t c = 0; c < SS_CHANNELS; c++) {
            float weight = weigh->solution[node][c] - NEGLIGIBLE;
            if (!(weight > 0)) continue;
            int32_t block = weigh->channel_blocks
                                ? (int32_t)weigh->channel_blocks[c * structure->soft_count + node]
                                : weigh->first_channel + (int32_t)c;
            for (int k = 0; k < SS_INFLUENCES && block >= 0; k++) {
                if (weight <= weights[k]) continue;
                const float displaced = weights[k];
                const int32_t displaced_block = blocks[k];
                weights[k] = weight;
                blocks[k] = block;
                weight = displaced;
                block = displaced_block;
            }
            if (block >= 0) weigh->runners_up[node] = glm_max(weigh->runners_up[node], weight);
        }
    }
}

static ss_status solve(ss_job *job, ss_arena *scratch, weigher *weigh) {
    const size_t nodes = weigh->structure->soft_count, blocks = weigh->structure->blocks->count;
    const ss_laplacian *laplacian = &weigh->laplacian;
    ss_multigrid *solver;
    ss_channels *rhs;
    SS_TRY(ss_multigrid_build(job, scratch, &laplacian->graph, &solver));
    // Only the search for each channel's blocks still needs the arcs.
    if (blocks <= SS_MAX_CHANNELS) ss_arena_release(scratch, laplacian->graph.arcs);
    SS_ALLOC(scratch, rhs, nodes);
    SS_ALLOC(scratch, weigh->solution, nodes);
    SS_ALLOC(scratch, weigh->runners_up, nodes);
    if (blocks > SS_MAX_CHANNELS) {
        SS_ALLOC(scratch, weigh->channel_blocks, SS_CHANNELS * nodes);
        SS_ALLOC(scratch, weigh->queues, SS_CHANNELS * (nodes + 1));
    }
    for (int first = 0; first < SS_MAX_CHANNELS && (size_t)first < blocks; first += SS_CHANNELS) {
        weigh->first_channel = first;
        if (first) memset(rhs, 0, nodes * sizeof *rhs);
        for (const ss_boundary_edge *edge = laplacian->boundary;
             edge < laplacian->boundary + laplacian->boundary_count; edge++) {
            const int c = weigh->channels[edge->block] - first;
            if (c >= 0 && c < SS_CHANNELS) rhs[edge->node][c] += edge->weight;
        }
        SS_TRY(ss_multigrid_solve(job, solver, rhs, weigh->solution));
        if (weigh->channel_blocks) {
            ss_parallel_for(nodes, 1024, clear_blocks, weigh);
            ss_parallel_for(SS_CHANNELS, 1, find_channel_blocks, weigh);
        }
        SS_TRY(ss_parallel_job(job, nodes, 8192, keep_strongest, weigh));
    }
    return SS_OK;
}

static float ease(const ss_structure *structure, float weight) {
    return structure->raw_weights ? weight : ss_ease(weight);
}

static void finish_weights(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    const ss_structure *structure = weigh->structure;
    for (size_t node = begin; node < end; node++) {
        float *weights = structure->blend.weights + SS_INFLUENCES * node, sum = 0;
        int32_t *blocks = structure->blend.blocks + SS_INFLUENCES * node;
        structure->depths[node] = glm_clamp_zo(1 - NEGLIGIBLE - weights[0]);
        for (int k = 0; k < SS_INFLUENCES; k++) {
            // Five equal weights would otherwise leave nothing.
            weights[k] = glm_max(
                ease(structure, weights[k]) - 0.999F * ease(structure, weigh->runners_up[node]), 0);
            sum += weights[k];
        }
        if (!(sum > 1e-20F)) {
            blocks[0] = weigh->nearest[node] == SS_NONE ? 0 : (int32_t)weigh->nearest[node];
            sum = weights[0] = 1;
            structure->depths[node] = 0;
        }
        for (int k = 0; k < SS_INFLUENCES; k++) {
            weights[k] /= sum;
            if (weights[k] == 0) blocks[k] = blocks[0];
        }
    }
}

static void copy_from_proxies(const weigher *weigh) {
    const ss_structure *structure = weigh->structure;
    for (size_t surfel = 0; surfel < structure->soft_count; surfel++) {
        size_t from = weigh->laplacian.proxies[surfel];
        if (from == surfel) continue;
        // On an island, a twin's proxy has a proxy of its own.
        if (from < structure->soft_count) from = weigh->laplacian.proxies[from];
        const bool soft = from < structure->soft_count;
        structure->depths[surfel] = soft ? structure->depths[from] : 0;
        for (size_t k = 0; k < SS_INFLUENCES; k++) {
            structure->blend.weights[SS_INFLUENCES * surfel + k] =
                soft ? structure->blend.weights[SS_INFLUENCES * from + k] : (float)(k == 0);
            structure->blend.blocks[SS_INFLUENCES * surfel + k] =
                soft ? structure->blend.blocks[SS_INFLUENCES * from + k]
                     : ss_block_of(structure, (uint32_t)from);
        }
    }
}

ss_status ss_find_weights(ss_job *job, ss_arena *arena, ss_arena *scratch,
                          const ss_graph_edge *edges, size_t edge_count, ss_structure *structure) {
    const size_t nodes = structure->soft_count;
    weigher weigh = {.structure = structure};
    SS_TRY(edges ? ss_graph_laplacian(job, scratch, structure, edges, edge_count, &weigh.laplacian)
                 : ss_cotangent_laplacian(job, scratch, structure, &weigh.laplacian));
    SS_ALLOC(arena, structure->blend.weights, SS_INFLUENCES * nodes);
    SS_ALLOC(arena, structure->blend.blocks, SS_INFLUENCES * nodes);
    SS_ALLOC(arena, structure->depths, nodes);
    SS_ALLOC(scratch, weigh.nearest, nodes);
    SS_ALLOC(scratch, weigh.queue, nodes + 1);
    SS_ALLOC(scratch, weigh.channels, structure->blocks->count);
    memset(weigh.nearest, 0xFF, nodes * sizeof *weigh.nearest);
    ss_nearest_blocks(&weigh.laplacian, NULL, 0, weigh.queue, weigh.nearest);
    SS_TRY(ss_find_neighbors(arena, scratch, &weigh.laplacian, weigh.nearest, structure));
    SS_TRY(ss_assign_channels(scratch, structure, weigh.channels));
    SS_TRY(ss_attach_islands(job, scratch, structure, weigh.nearest, &weigh.laplacian));
    SS_TRY(solve(job, scratch, &weigh));
    SS_TRY(ss_parallel_job(job, nodes, 8192, finish_weights, &weigh));
    copy_from_proxies(&weigh);
    return SS_OK;
}
