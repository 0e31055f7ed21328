// Sparse weights: the few groups that share a point, and how they come through subdivision.
#pragma once

#include "geometry/subdivision.h"

enum { SS_SPARSE_WIDTH = 8, SS_MAX_SUMS = 32 };

// Sums weights by group. It starts zeroed. Past SS_MAX_SUMS groups the weakest gives way.
typedef struct {
    int count;
    int32_t groups[SS_MAX_SUMS];
    float weights[SS_MAX_SUMS];
} ss_weight_sums;

void ss_add_weight(ss_weight_sums *sums, int32_t group, float weight);

// Writes the `width` strongest, in falling order and with a sum of one, and consumes the sums. The
// next strongest is subtracted from them, so that none drops out with a jump. Unused entries repeat
// the first group, with no weight.
void ss_take_weights(ss_weight_sums *sums, int width, int32_t *groups, float *weights);

// SS_SPARSE_WIDTH of each for every vertex.
typedef struct {
    int32_t *groups;
    float *weights;
} ss_sparse_weights;

// The weights of the refined vertices, from those of the control points. There must be a round.
ss_status ss_subdivide_weights(ss_job *job, ss_arena *arena, const ss_subdivision *subdivision,
                               ss_sparse_weights control, ss_sparse_weights *refined);
