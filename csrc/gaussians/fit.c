// Moving least squares over a Gaussian's neighbours. Weights that are solved on a graph of
// scattered points are noisy, and the fit evens that out as it finds their slopes.
#include "gaussians/bake.h"

enum { MAX_CANDIDATES = 12 };

// Of the neighbours' spread. Across a thin sheet there is no slope to be found.
static const float DAMPING = 0.02F;

// Sums over the neighbours, of a value times their offset and of the value alone.
typedef struct {
    int count;
    int32_t blocks[MAX_CANDIDATES];
    ss_float4 sums[MAX_CANDIDATES];
} candidates;

static inline void add_weight(candidates *found, int32_t block, ss_float4 term) {
    int place = 0;
    while (place < found->count && found->blocks[place] != block)
        place++;
    if (place == MAX_CANDIDATES) return;
    if (place == found->count) found->blocks[found->count++] = block;
    found->sums[place] += term;
}

static vec3s first_three(ss_float4 a) {
    return (vec3s){{a[0], a[1], a[2]}};
}

// Takes the block with the largest sum out, or else `wanted`.
static int take_strongest(candidates *found, int32_t wanted, ss_float4 *sum) {
    int best = 0;
    for (int i = 1; i < found->count && found->blocks[best] != wanted; i++)
        if (found->sums[i][3] > found->sums[best][3] || found->blocks[i] == wanted) best = i;
    const int32_t block = found->blocks[best];
    *sum = found->sums[best];
    found->blocks[best] = found->blocks[--found->count];
    found->sums[best] = found->sums[found->count];
    return block;
}

ss_local_field ss_fit_field(const ss_gaussian_bake *bake, uint32_t point) {
    const ss_cloud *cloud = &bake->cloud;
    const ss_structure *structure = &bake->baked->structure;
    const int32_t *labels = bake->baked->blocks.labels;
    const uint32_t *row = ss_cloud_row(cloud, point);
    const float scale = 1 / (ss_cloud_reach(cloud, point) + 1e-15F);
    candidates found = {0};
    ss_float4 total = {0}, squares[3] = {0};
    for (size_t k = 0; k < cloud->k; k++) {
        // A duplicate stands in for its original, whose block may be another.
        const uint32_t other = k ? row[k] : point;
        const float closeness = k ? ss_closeness(bake, point, k) : 1;
        if (!(closeness > 0)) continue;
        const vec3s offset =
            v3_scale(v3_sub(cloud->positions[other], cloud->positions[point]), scale);
        const ss_float4 term = (ss_float4){offset.x, offset.y, offset.z, 1} * closeness;
        total += term;
        for (int axis = 0; axis < 3; axis++)
            squares[axis] += term * offset.raw[axis];
        if (labels[other] >= 0) add_weight(&found, labels[other], term);
        const size_t first = SS_INFLUENCES * (size_t)structure->surfel_of[other];
        for (size_t i = first;
             labels[other] < 0 && i < first + SS_INFLUENCES && structure->blend.weights[i] > 0; i++)
            add_weight(&found, structure->blend.blocks[i], term * structure->blend.weights[i]);
    }
    const vec3s centre = v3_scale(first_three(total), 1 / total[3]);
    mat3s spread;
    for (int axis = 0; axis < 3; axis++)
        spread.col[axis] = first_three(squares[axis] - total * centre.raw[axis]);
    const float damping = DAMPING * glms_mat3_trace(spread) + 1e-4F;
    for (int axis = 0; axis < 3; axis++)
        spread.raw[axis][axis] += damping;
    const mat3s inverse = glms_mat3_inv(spread);
    const bool is_even = found.count < 2;
    ss_local_field field = {0};
    for (int k = 0; k < SS_FIELD_BLOCKS; k++) {
        field.blocks[k] = field.blocks[0];
        if (!found.count) continue;
        ss_float4 sum;
        field.blocks[k] = take_strongest(&found, k ? -1 : labels[point], &sum);
        vec3s slope = glms_mat3_mulv(inverse, v3_madd(first_three(sum), centre, -sum[3]));
        // A second round takes most of the damping's bias out again.
        slope = is_even ? (vec3s){0} : v3_madd(slope, glms_mat3_mulv(inverse, slope), damping);
        field.levels[k] = is_even ? 1 : sum[3] / total[3] - v3_dot(slope, centre);
        field.slopes[k] = v3_scale(slope, scale);
    }
    return field;
}
