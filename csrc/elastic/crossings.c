#include "elastic/crossings.h"

#include "base/parallel.h"

enum { MOST_SAMPLES = 1 << 16 };
static const double PILED = 0.2; // in spacings
// A pair with less of a surfel's conductance is left out.
static const float WEAKEST = 0.02F;

// A surfel's weights of these blocks, with their easing undone.
static void levels_at(const ss_model *model, uint32_t surfel, const uint32_t *blocks, float *out) {
    const bool is_soft = surfel < model->soft_count;
    float sum = 1e-30F;
    for (int k = 0; k < SS_INFLUENCES; k++)
        out[k] = 0;
    for (size_t own = 0; own < (is_soft ? SS_INFLUENCES : 1); own++) {
        const size_t at = SS_INFLUENCES * (size_t)surfel + own;
        const uint32_t block = is_soft ? model->weight_blocks[at] : model->block[surfel];
        if (is_soft && !(model->weights[at] > 0)) continue;
        const float level = is_soft ? ss_unease(model->weights[at]) : 1;
        int k = 0;
        while (k < SS_INFLUENCES && blocks[k] != block)
            k++;
        if (k < SS_INFLUENCES) out[k] += level;
        sum += level;
    }
    for (int k = 0; k < SS_INFLUENCES; k++)
        out[k] /= sum;
}

// Of the levels, per unit. Returns the surfel's area, in squared spacings.
static float slopes_at(const ss_elastic_source *source, uint32_t surfel, vec3s *out) {
    const ss_model *model = source->model;
    const size_t first = SS_INFLUENCES * (size_t)surfel;
    if (source->slopes) {
        for (int k = 0; k < SS_INFLUENCES; k++)
            out[k] = v3_scale(source->slopes[first + k], source->unit);
        return 1;
    }
    const uint32_t *ends = model->chords + 4 * (size_t)surfel;
    float levels[4][SS_INFLUENCES];
    for (int end = 0; end < 4; end++)
        levels_at(model, ends[end], model->weight_blocks + first, levels[end]);
    const vec3s *at = model->positions;
    const vec3s t = v3_scale(v3_sub(at[ends[0]], at[ends[1]]), 1 / source->unit),
                s = v3_scale(v3_sub(at[ends[2]], at[ends[3]]), 1 / source->unit),
                normal = v3_cross(t, s);
    const float area2 = v3_length2(normal);
    if (!(area2 > 0.05F * v3_length2(t) * v3_length2(s) + 1e-12F)) return 0;
    for (int k = 0; k < SS_INFLUENCES; k++)
        out[k] = v3_madd(v3_scale(v3_cross(s, normal), (levels[0][k] - levels[1][k]) / area2),
                         v3_cross(normal, t), (levels[2][k] - levels[3][k]) / area2);
    return glm_pow2(glm_min(model->radii[surfel] / (float)model->spacing, 4));
}

// The levels sum to one, so the squared slope of any blend is a sum over their pairs.
static void add_crossings(const ss_elastic_source *source, uint32_t surfel, ss_crossings *all) {
    const uint32_t *blocks = source->model->weight_blocks + SS_INFLUENCES * (size_t)surfel;
    vec3s slopes[SS_INFLUENCES];
    float levels[SS_INFLUENCES];
    const float area = slopes_at(source, surfel, slopes);
    if (!(area > 1e-6F)) return;
    levels_at(source->model, surfel, blocks, levels);
    const vec3s position =
        v3_scale(v3_sub(source->model->positions[surfel], source->centre), 1 / source->unit);
    const float least = WEAKEST * v3_length2(slopes[0]) + 1e-14F;
    for (int a = 0; a < SS_INFLUENCES; a++) {
        for (int b = 0; b < SS_INFLUENCES; b++) {
            if (blocks[a] >= blocks[b] || !(levels[a] * levels[b] > 0)) continue;
            const float slope2 = -v3_dot(slopes[a], slopes[b]), both = levels[a] + levels[b];
            if (!(slope2 > least && both > 1e-3F)) continue;
            all->by_pair[all->count] =
                (ss_keyed){ss_pair_key(blocks[a], blocks[b]), (uint32_t)all->count};
            // A third block takes its share of the surfel.
            all->at[all->count++] =
                (ss_crossing){position, levels[b] / both, both, area * both * both,
                              area * both * both * glm_min(slope2, 1)};
        }
    }
}

ss_status ss_sample_crossings(ss_arena *arena, const ss_elastic_source *source, ss_crossings *out) {
    const size_t soft = source->model->soft_count;
    // Odd, since Morton order has a pattern in each power of two.
    const size_t stride = (soft / MOST_SAMPLES) | 1;
    const size_t most = SS_MOST_PAIRS * ss_range_count(soft, stride);
    const vec3s *positions = source->model->positions;
    *out = (ss_crossings){0};
    SS_ALLOC(arena, out->at, most);
    SS_ALLOC(arena, out->by_pair, most);
    for (size_t surfel = 0, last = 0; surfel < soft; surfel += stride) {
        // A pile of points counts as one.
        if (surfel &&
            v3_distance(positions[last], positions[surfel]) < PILED * source->model->spacing)
            continue;
        last = surfel;
        add_crossings(source, (uint32_t)surfel, out);
    }
    return ss_sort_keyed(out->by_pair, out->count);
}
