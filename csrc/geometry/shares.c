#include "geometry/shares.h"

#include "base/parallel.h"

enum { GRAIN = 4096 };
// Of the strongest weight. Smaller ones are lost in rounding.
static const float NEGLIGIBLE = 1e-6F;

void ss_tally_add(ss_tally *tally, int32_t group, float weight) {
    if (!(weight > 0)) return;
    int weakest = 0;
    for (int i = 0; i < tally->count; i++) {
        if (tally->groups[i] == group) {
            tally->weights[i] += weight;
            return;
        }
        if (tally->weights[i] < tally->weights[weakest]) weakest = i;
    }
    if (tally->count == SS_TALLIED && weight <= tally->weights[weakest]) return;
    const int place = tally->count < SS_TALLIED ? tally->count++ : weakest;
    tally->groups[place] = group;
    tally->weights[place] = weight;
}

static float take_strongest(ss_tally *tally, int32_t *group) {
    if (!tally->count) return 0;
    int best = 0;
    for (int i = 1; i < tally->count; i++)
        if (tally->weights[i] > tally->weights[best]) best = i;
    const float weight = tally->weights[best];
    *group = tally->groups[best];
    tally->count--;
    tally->groups[best] = tally->groups[tally->count];
    tally->weights[best] = tally->weights[tally->count];
    return weight;
}

void ss_tally_take(ss_tally *tally, int width, int32_t *groups, float *weights) {
    for (int k = 0; k < width; k++) {
        groups[k] = 0;
        weights[k] = take_strongest(tally, &groups[k]);
    }
    int32_t left_out;
    // Equal weights would otherwise leave nothing.
    const float floor = 0.999F * take_strongest(tally, &left_out);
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
    ss_shares coarse, fine;
} one_round;

static void sum_rows(void *context, size_t begin, size_t end) {
    const one_round *round = context;
    const ss_stencils *table = round->table;
    ss_tally tally = {0};
    for (size_t row = begin; row < end; row++) {
        tally.count = 0;
        for (size_t k = table->starts[row]; k < table->starts[row + 1]; k++) {
            const size_t first = SS_SHARES * (size_t)table->sources[k];
            for (size_t i = first; i < first + SS_SHARES; i++)
                ss_tally_add(&tally, round->coarse.groups[i],
                             table->weights[k] * round->coarse.weights[i]);
        }
        ss_tally_take(&tally, SS_SHARES, round->fine.groups + SS_SHARES * row,
                      round->fine.weights + SS_SHARES * row);
    }
}

ss_status ss_subdivision_shares(ss_job *job, ss_arena *arena, const ss_subdivision *subdivision,
                                ss_shares control, ss_shares *refined) {
    *refined = control;
    for (int index = 0; index < subdivision->rounds; index++) {
        one_round round = {&subdivision->tables[index], *refined, {0}};
        SS_ALLOC(arena, round.fine.groups, SS_SHARES * round.table->output_count);
        SS_ALLOC(arena, round.fine.weights, SS_SHARES * round.table->output_count);
        SS_TRY(ss_parallel_job(job, round.table->output_count, GRAIN, sum_rows, &round));
        if (index) {
            ss_arena_release(arena, refined->groups);
            ss_arena_release(arena, refined->weights);
        }
        *refined = round.fine;
    }
    return SS_OK;
}
