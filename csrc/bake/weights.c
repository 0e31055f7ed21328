// Harmonic weights of the blocks for each soft surfel, eased and cut down to the strongest four.
#include "bake/membrane.h"

#include "base/parallel.h"

#include <string.h>

// Weights this small are the solver's noise. Taking it off all of them drops them without a jump.
static const float NEGLIGIBLE = 2e-3F;

typedef struct {
    ss_rig *rig;
    ss_membrane membrane;
    uint8_t *channels;
    uint32_t *nearest, *queue;
    ss_channels *solution;
    float *runners_up; // for each soft surfel, the strongest weight that is left out
    // The block of each channel of a pass, for each node; NULL where blocks have their own channel.
    uint32_t *owners, *queues;
    int first_channel;
} weigher;

// A channel's owners are sought only as far as its weight counts.
static void clear_owners(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    for (size_t c = 0; c < SS_CHANNELS; c++) {
        uint32_t *owners = weigh->owners + c * weigh->rig->soft_count;
        for (size_t node = begin; node < end; node++)
            owners[node] = SS_NONE - !(weigh->solution[node][c] > NEGLIGIBLE / 2);
    }
}

static void find_owners(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    const size_t nodes = weigh->rig->soft_count;
    for (size_t c = begin; c < end; c++)
        ss_nearest_blocks(&weigh->membrane, weigh->channels, weigh->first_channel + (int)c,
                          weigh->queues + c * (nodes + 1), weigh->owners + c * nodes);
}

static void keep_strongest(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    const ss_rig *rig = weigh->rig;
    for (size_t node = begin; node < end; node++) {
        float *weights = rig->weights + SS_INFLUENCES * node;
        int32_t *blocks = rig->weight_blocks + SS_INFLUENCES * node;
        for (size_t c = 0; c < SS_CHANNELS; c++) {
            float weight = weigh->solution[node][c] - NEGLIGIBLE;
            if (!(weight > 0)) continue;
            int32_t block = weigh->owners ? (int32_t)weigh->owners[c * rig->soft_count + node]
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
    const size_t nodes = weigh->rig->soft_count, blocks = weigh->rig->blocks->count;
    const ss_membrane *membrane = &weigh->membrane;
    ss_multigrid *solver;
    ss_channels *pulls;
    SS_TRY(ss_multigrid_build(job, scratch, &membrane->graph, &solver));
    // Only the search for owners still needs the arcs.
    if (blocks <= SS_MOST_CHANNELS) ss_arena_release(scratch, membrane->graph.arcs);
    SS_ALLOC(scratch, pulls, nodes);
    SS_ALLOC(scratch, weigh->solution, nodes);
    SS_ALLOC(scratch, weigh->runners_up, nodes);
    if (blocks > SS_MOST_CHANNELS) {
        SS_ALLOC(scratch, weigh->owners, SS_CHANNELS * nodes);
        SS_ALLOC(scratch, weigh->queues, SS_CHANNELS * (nodes + 1));
    }
    for (int first = 0; first < SS_MOST_CHANNELS && (size_t)first < blocks; first += SS_CHANNELS) {
        weigh->first_channel = first;
        if (first) memset(pulls, 0, nodes * sizeof *pulls);
        for (const ss_tie *tie = membrane->ties; tie < membrane->ties + membrane->tie_count;
             tie++) {
            const int c = weigh->channels[tie->block] - first;
            if (c >= 0 && c < SS_CHANNELS) pulls[tie->node][c] += tie->weight;
        }
        SS_TRY(ss_multigrid_solve(job, solver, pulls, weigh->solution));
        if (weigh->owners) {
            ss_parallel_for(nodes, 1024, clear_owners, weigh);
            ss_parallel_for(SS_CHANNELS, 1, find_owners, weigh);
        }
        SS_TRY(ss_parallel_job(job, nodes, 8192, keep_strongest, weigh));
    }
    return SS_OK;
}

static float ease(const ss_rig *rig, float weight) {
    return rig->raw_weights ? weight : ss_ease(weight);
}

static void finish_weights(void *context, size_t begin, size_t end) {
    const weigher *weigh = context;
    const ss_rig *rig = weigh->rig;
    for (size_t node = begin; node < end; node++) {
        float *weights = rig->weights + SS_INFLUENCES * node, sum = 0;
        int32_t *blocks = rig->weight_blocks + SS_INFLUENCES * node;
        rig->depths[node] = glm_clamp_zo(1 - NEGLIGIBLE - weights[0]);
        for (int k = 0; k < SS_INFLUENCES; k++) {
            // Five equal weights would otherwise leave nothing.
            weights[k] =
                glm_max(ease(rig, weights[k]) - 0.999F * ease(rig, weigh->runners_up[node]), 0);
            sum += weights[k];
        }
        if (!(sum > 1e-20F)) {
            blocks[0] = weigh->nearest[node] == SS_NONE ? 0 : (int32_t)weigh->nearest[node];
            sum = weights[0] = 1;
            rig->depths[node] = 0;
        }
        for (int k = 0; k < SS_INFLUENCES; k++) {
            weights[k] /= sum;
            if (weights[k] == 0) blocks[k] = blocks[0];
        }
    }
}

static void copy_from_stand_ins(const weigher *weigh) {
    const ss_rig *rig = weigh->rig;
    for (size_t surfel = 0; surfel < rig->soft_count; surfel++) {
        size_t from = weigh->membrane.stand_ins[surfel];
        if (from == surfel) continue;
        // On an island, a twin's stand-in has one of its own.
        if (from < rig->soft_count) from = weigh->membrane.stand_ins[from];
        const bool soft = from < rig->soft_count;
        rig->depths[surfel] = soft ? rig->depths[from] : 0;
        for (size_t k = 0; k < SS_INFLUENCES; k++) {
            rig->weights[SS_INFLUENCES * surfel + k] =
                soft ? rig->weights[SS_INFLUENCES * from + k] : (float)(k == 0);
            rig->weight_blocks[SS_INFLUENCES * surfel + k] =
                soft ? rig->weight_blocks[SS_INFLUENCES * from + k]
                     : ss_block_of(rig, (uint32_t)from);
        }
    }
}

static ss_status weigh_membrane(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                const ss_membrane *membrane, ss_rig *rig) {
    const size_t nodes = rig->soft_count;
    weigher weigh = {.rig = rig, .membrane = *membrane};
    SS_ALLOC(arena, rig->weights, SS_INFLUENCES * nodes);
    SS_ALLOC(arena, rig->weight_blocks, SS_INFLUENCES * nodes);
    SS_ALLOC(arena, rig->depths, nodes);
    SS_ALLOC(scratch, weigh.nearest, nodes);
    SS_ALLOC(scratch, weigh.queue, nodes + 1);
    SS_ALLOC(scratch, weigh.channels, rig->blocks->count);
    memset(weigh.nearest, 0xFF, nodes * sizeof *weigh.nearest);
    ss_nearest_blocks(&weigh.membrane, NULL, 0, weigh.queue, weigh.nearest);
    SS_TRY(ss_find_neighbors(arena, scratch, &weigh.membrane, weigh.nearest, rig));
    SS_TRY(ss_assign_channels(scratch, rig, weigh.channels));
    SS_TRY(ss_adopt_islands(job, scratch, rig, weigh.nearest, &weigh.membrane));
    SS_TRY(solve(job, scratch, &weigh));
    SS_TRY(ss_parallel_job(job, nodes, 8192, finish_weights, &weigh));
    copy_from_stand_ins(&weigh);
    return SS_OK;
}

ss_status ss_find_weights(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_rig *rig) {
    ss_membrane membrane;
    SS_TRY(ss_membrane_build(job, scratch, rig, &membrane));
    return weigh_membrane(job, arena, scratch, &membrane, rig);
}

ss_status ss_weigh_bonds(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_bond *bonds,
                         size_t count, ss_rig *rig) {
    ss_membrane membrane;
    SS_TRY(ss_membrane_from_bonds(job, scratch, rig, bonds, count, &membrane));
    return weigh_membrane(job, arena, scratch, &membrane, rig);
}
