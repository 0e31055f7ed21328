// Sums sparse weights, keeps the strongest, and carries them through the subdivision tables.
#include "geometry/sparse_weights.h"

#include "base/parallel.h"

enum { GRAIN = 4096 };
// Of the strongest weight. Smaller ones are lost in rounding.
static const float NEGLIGIBLE = 1e-6F;

void ss_add_weight(ss_weight_sums *sums, int32_t group, float weight) {
    if (!(weight > 0)) return;
    int weakest = 0;
    for (int i = 0; i < sums->count; i++) {
        if (sums->groups[i] == group) {
            sums->weights[i] += weight;
            return;
        }
        if (sums->weights[i] < sums->weights[weakest]) weakest = i;
    }
    if (sums->count == SS_MAX_SUMS && weight <= sums->weights[weakest]) return;
    const int place = sums->count < SS_MAX_SUMS ? sums->count++ : weakest;
    sums->groups[place] = group;
    sums->weights[place] = weight;
}

static float take_strongest(ss_weight_sums *sums, int32_t *group) {
    if (!sums->count) return 0;
    int best = 0;
    for (int i = 1; i < sums->count; i++)
        if (sums->weights[i] > sums->weights[best]) best = i;
    const float weight = sums->weights[best];
    *group = sums->groups[best];
    sums->count--;
    sums->groups[best] = sums->groups[sums->count];
    sums->weights[best] = sums->weights[sums->count];
    return weight;
}

void ss_take_weights(ss_weight_sums *sums, int width, int32_t *groups, float *weights) {
    for (int k = 0; k < width; k++) {
        groups[k] = 0;
        weights[k] = take_strongest(sums, &groups[k]);
    }
    int32_t left_out;
    // Equal weights would otherwise leave nothing.
    const float floor = 0.999F * take_strongest(sums, &left_out);
    float sum = 0;
    for (int k = 0; k < width; k++) {
        weights[k] -= floor;
        if (!(weights[k] > NEGLIGIBLE * weights[0])) weights[k] = 0, groups[k] = groups[0];
        sum += weights[k];
    }
    for (int k = 0; k < width; k++)
        weights[k] = sum > 0 ? weights[k] / sum : (float)(k == 0);
}

typedef struct {
    const ss_stencils *table;
    ss_sparse_weights coarse, fine;
} one_round;

static void sum_rows(void *context, size_t begin, size_t end) {
    const one_round *round = context;
    const ss_stencils *table = round->table;
    ss_weight_sums sums = {0};
    for (size_t row = begin; row < end; row++) {
        sums.count = 0;
        for (size_t k = table->starts[row]; k < table->starts[row + 1]; k++) {
            const size_t first = SS_SPARSE_WIDTH * (size_t)table->sources[k];
            for (size_t i = first; i < first + SS_SPARSE_WIDTH; i++)
                ss_add_weight(&sums, round->coarse.groups[i],
                              table->weights[k] * round->coarse.weights[i]);
        }
        ss_take_weights(&sums, SS_SPARSE_WIDTH, round->fine.groups + SS_SPARSE_WIDTH * row,
                        round->fine.weights + SS_SPARSE_WIDTH * row);
    }
}

ss_status ss_subdivide_weights(ss_job *job, ss_arena *arena, const ss_subdivision *subdivision,
                               ss_sparse_weights control, ss_sparse_weights *refined) {
    *refined = control;
    for (int index = 0; index < subdivision->rounds; index++) {
        one_round round = {&subdivision->tables[index], *refined, {0}};
        SS_ALLOC(arena, round.fine.groups, SS_SPARSE_WIDTH * round.table->output_count);
        SS_ALLOC(arena, round.fine.weights, SS_SPARSE_WIDTH * round.table->output_count);
        SS_TRY(ss_parallel_job(job, round.table->output_count, GRAIN, sum_rows, &round));
        if (index) {
            ss_arena_release(arena, refined->groups);
            ss_arena_release(arena, refined->weights);
        }
        *refined = round.fine;
    }
    return SS_OK;
}
