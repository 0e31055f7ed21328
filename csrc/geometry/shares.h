// Sparse weights: the few groups that share a point, and how they come through subdivision.
#pragma once

#include "geometry/subdivision.h"

enum { SS_SHARES = 8, SS_TALLIED = 32 };

// Sums weights by group. It starts zeroed. Past SS_TALLIED groups the weakest gives way.
typedef struct {
    int count;
    int32_t groups[SS_TALLIED];
    float weights[SS_TALLIED];
} ss_tally;

void ss_tally_add(ss_tally *tally, int32_t group, float weight);

// Writes the `width` strongest, in falling order and with a sum of one, and uses the tally up. The
// next strongest is taken off them, so that none drops out with a jump. Unused places repeat the
// first group, with no weight.
void ss_tally_take(ss_tally *tally, int width, int32_t *groups, float *weights);

// SS_SHARES of each for every vertex.
typedef struct {
    int32_t *groups;
    float *weights;
} ss_shares;

// The shares of the refined vertices, from those of the control points. There must be a round.
ss_status ss_subdivision_shares(ss_job *job, ss_arena *arena, const ss_subdivision *subdivision,
                                ss_shares control, ss_shares *refined);
