// Finds where transferred weights are unreliable: near discontinuities of the closest-point map,
// and in patches that are mapped to a wrong part of the cage.
#include "bake/weight_inpainting.h"

#include "base/parallel.h"
#include "geometry/sets.h"

enum { GRAIN = 8192, SAMPLES_PER_POLL = 1 << 16 };
// The map jumps where two adjacent samples' closest points are over JUMP times as far apart as the
// samples, plus one spacing.
static const float JUMP = 3;
// The unreliable region reaches this many lengths of its jump to each side, so that the inpainted
// weights change about as fast as the cage's.
static const float REACH = 0.75F;
// It reaches less far where the weights change by under this much, as across a wide cage, but no
// less than SHORTEST_REACH spacings for that.
static const float FULL_CHANGE = 0.5F, SHORTEST_REACH = 4;
// In spacings. If confidence rose over a shorter distance, the change would show as a ridge.
static const float NARROWEST_FADE = 8;
// The depth of a sample that no unreliable region reaches.
static const float FAR = -1e30F;

typedef struct {
    const ss_inpainting *inpainting;
    size_t count;
    float *depths; // each sample's signed distance into an unreliable region
    float *jumps;  // the longest jump at each sample
    bool *is_mismatched, *is_queued;
    uint32_t *queue;
} jump_search;

static int32_t sole_block(const ss_inpainting *inpainting, size_t sample) {
    return inpainting->weights[SS_INFLUENCES * sample + 1] > 0
               ? SS_SOFT
               : inpainting->blocks[SS_INFLUENCES * sample];
}

// The share of their weights that two samples have in common.
static float overlap(const ss_inpainting *inpainting, size_t a, size_t b) {
    float sum = 0;
    for (size_t i = SS_INFLUENCES * a; i < SS_INFLUENCES * (a + 1); i++)
        for (size_t j = SS_INFLUENCES * b; j < SS_INFLUENCES * (b + 1); j++)
            if (inpainting->blocks[i] == inpainting->blocks[j])
                sum += glm_min(inpainting->weights[i], inpainting->weights[j]);
    return sum;
}

// The length of the jump between two samples, or zero if it would not show.
static float jump_between(const ss_inpainting *inpainting, uint32_t a, uint32_t b) {
    const int32_t block = sole_block(inpainting, a);
    if (block != SS_SOFT && block == sole_block(inpainting, b)) return 0;
    const float length = v3_distance(inpainting->closest[a], inpainting->closest[b]);
    if (!(length > JUMP * ss_step(inpainting, a, b) + 1)) return 0;
    // Gaussians inside a limb are as near to all sides of it.
    return inpainting->normals || overlap(inpainting, a, b) < 0.9F ? length : 0;
}

static void seed_jumps(void *context, size_t begin, size_t end) {
    const jump_search *all = context;
    for (uint32_t sample = (uint32_t)begin; sample < end; sample++) {
        uint32_t joined[SS_MAX_ADJACENT];
        float depth = all->is_mismatched[sample] ? 1 : FAR, longest = 0;
        for (int k = ss_joined_to(all->inpainting, sample, joined); k-- > 0;) {
            if (all->is_mismatched[sample] || all->is_mismatched[joined[k]]) continue;
            const float jump = jump_between(all->inpainting, sample, joined[k]);
            if (!(jump > 0)) continue;
            const float change = 1 - overlap(all->inpainting, sample, joined[k]);
            const float needed = glm_max(REACH * jump * change / FULL_CHANGE, SHORTEST_REACH);
            depth = glm_max(depth, glm_min(needed, REACH * jump));
            longest = glm_max(longest, jump);
        }
        all->jumps[sample] = longest;
        all->depths[sample] = depth;
    }
}

// Propagates the depths outward by Bellman-Ford relaxation, down to `lowest`.
static ss_status grow_regions(ss_job *job, const jump_search *all, float lowest) {
    float *depths = all->depths;
    uint32_t joined[SS_MAX_ADJACENT];
    size_t taken = 0, queued = 0;
    for (uint32_t sample = 0; sample < all->count; sample++) {
        all->is_queued[sample] = depths[sample] > 0;
        if (all->is_queued[sample]) all->queue[queued++] = sample;
    }
    while (taken < queued) {
        if (taken % SAMPLES_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        const uint32_t sample = all->queue[taken++ % all->count];
        all->is_queued[sample] = false;
        for (int k = ss_joined_to(all->inpainting, sample, joined); k-- > 0;) {
            const float depth = depths[sample] - ss_step(all->inpainting, sample, joined[k]);
            if (!(depth > lowest && depth > depths[joined[k]] + 0.05F)) continue;
            depths[joined[k]] = depth;
            if (!all->is_queued[joined[k]]) all->queue[queued++ % all->count] = joined[k];
            all->is_queued[joined[k]] = true;
        }
    }
    // Some points of a cloud are nobody's neighbours.
    for (uint32_t sample = 0; sample < all->count && !all->inpainting->graph.samples; sample++)
        for (int k = ss_joined_to(all->inpainting, sample, joined); k-- > 0;)
            depths[sample] = glm_max(
                depths[sample], depths[joined[k]] - ss_step(all->inpainting, sample, joined[k]));
    return SS_OK;
}

// Marks the samples whose normals oppose the cage's. Either surface may be wound either way, so the
// minority counts as opposed.
static void mark_opposed(const jump_search *all) {
    const float *facings = all->inpainting->facings;
    double sum = 0;
    for (size_t sample = 0; sample < all->count; sample++)
        sum += facings[sample];
    for (size_t sample = 0; sample < all->count; sample++)
        all->is_mismatched[sample] = (sum < 0 ? -facings[sample] : facings[sample]) < 0;
}

// An opposed patch is mismatched if much of its border is unreliable. The inner wall of a sleeve is
// opposed too, but its border is reliable.
static ss_status find_mismatched(ss_job *job, ss_arena *scratch, const jump_search *all) {
    bool *is_opposed = all->is_mismatched;
    uint32_t *patches, joined[SS_MAX_ADJACENT];
    int64_t *votes;
    mark_opposed(all);
    SS_TRY(ss_sets_new(scratch, all->count, &patches));
    SS_ALLOC(scratch, votes, all->count);
    for (uint32_t sample = 0; sample < all->count; sample++)
        for (int k = is_opposed[sample] ? ss_joined_to(all->inpainting, sample, joined) : 0;
             k-- > 0;)
            if (is_opposed[joined[k]]) ss_sets_join(patches, sample, joined[k]);
    SS_TRY(ss_job_poll(job));
    for (uint32_t sample = 0; sample < all->count; sample++)
        for (int k = is_opposed[sample] ? ss_joined_to(all->inpainting, sample, joined) : 0;
             k-- > 0;)
            if (!is_opposed[joined[k]])
                votes[ss_sets_find(patches, sample)] += all->depths[joined[k]] > 0 ? 2 : -1;
    for (uint32_t sample = 0; sample < all->count; sample++)
        all->is_mismatched[sample] = is_opposed[sample] && votes[ss_sets_find(patches, sample)] > 0;
    ss_arena_release(scratch, patches);
    ss_arena_release(scratch, votes);
    return SS_OK;
}

// Zero if there is no jump.
static float mean_reach(const jump_search *all) {
    double sum = 0, count = 0;
    for (size_t sample = 0; sample < all->count; sample++)
        if (all->jumps[sample] > 0) sum += REACH * all->jumps[sample], count++;
    return count > 0 ? (float)(sum / count) : 0;
}

ss_status ss_find_confidence(ss_job *job, const ss_inpainting *inpainting) {
    SS_SCRATCH(scratch);
    jump_search all = {.inpainting = inpainting,
                       .count = inpainting->graph.count,
                       .depths = inpainting->confidence};
    SS_ALLOC(scratch, all.jumps, all.count);
    SS_ALLOC(scratch, all.is_mismatched, all.count);
    SS_ALLOC(scratch, all.is_queued, all.count);
    SS_ALLOC(scratch, all.queue, all.count);
    SS_TRY(ss_parallel_job(job, all.count, GRAIN, seed_jumps, &all));
    const float reach = mean_reach(&all), fade = glm_max(2 * reach, NARROWEST_FADE);
    if (reach > 0 && inpainting->normals) {
        SS_TRY(grow_regions(job, &all, 0));
        SS_TRY(find_mismatched(job, scratch, &all));
        // Round a mismatched patch, the weights on the other side of the jump are right.
        SS_TRY(ss_parallel_job(job, all.count, GRAIN, seed_jumps, &all));
    }
    if (reach > 0) SS_TRY(grow_regions(job, &all, -fade));
    for (size_t sample = 0; sample < all.count; sample++)
        inpainting->confidence[sample] = glm_smoothstep(0, fade, -all.depths[sample]);
    return SS_OK;
}
