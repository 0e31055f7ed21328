// Finds the jumps of the nearest place, and the patches that a close part of the cage has stolen.
#include "bake/weight_inpainting.h"

#include "base/parallel.h"
#include "geometry/sets.h"

enum { GRAIN = 8192, PLACES_PER_POLL = 1 << 16 };
// Seats jump where they lie this many times as far apart as their places, and one spacing more.
static const float JUMP = 3;
// How far a doubt reaches to each side, in lengths of its jump: the weights then change about as
// fast as they do on the cage.
static const float REACH = 0.75F;
// It reaches less far where the weights change by under this much, as across a wide cage, but no
// less than SHORTEST_REACH spacings for that.
static const float FULL_CHANGE = 0.5F, SHORTEST_REACH = 4;
// In spacings. Trust comes back over no less, or the change would show as a ridge.
static const float NARROWEST_FADE = 8;
// Stands for no doubt within reach.
static const float FAR = -1e30F;

typedef struct {
    const ss_inpainting *inpainting;
    size_t count;
    float *depths; // how far inside a doubt each place is; negative outside
    float *jumps;  // the longest at each place
    bool *is_mismatched, *is_queued;
    uint32_t *queue;
} jump_search;

static int32_t sole_block(const ss_inpainting *inpainting, size_t place) {
    return inpainting->weights[SS_INFLUENCES * place + 1] > 0
               ? SS_SOFT
               : inpainting->blocks[SS_INFLUENCES * place];
}

// How much of their weights two places have in common.
static float overlap(const ss_inpainting *inpainting, size_t a, size_t b) {
    float sum = 0;
    for (size_t i = SS_INFLUENCES * a; i < SS_INFLUENCES * (a + 1); i++)
        for (size_t j = SS_INFLUENCES * b; j < SS_INFLUENCES * (b + 1); j++)
            if (inpainting->blocks[i] == inpainting->blocks[j])
                sum += glm_min(inpainting->weights[i], inpainting->weights[j]);
    return sum;
}

// Its length, or zero if there is none that would show.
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
    for (uint32_t place = (uint32_t)begin; place < end; place++) {
        uint32_t joined[SS_MAX_ADJACENT];
        float depth = all->is_mismatched[place] ? 1 : FAR, longest = 0;
        for (int k = ss_joined_to(all->inpainting, place, joined); k-- > 0;) {
            if (all->is_mismatched[place] || all->is_mismatched[joined[k]]) continue;
            const float jump = jump_between(all->inpainting, place, joined[k]);
            if (!(jump > 0)) continue;
            const float change = 1 - overlap(all->inpainting, place, joined[k]);
            const float needed = glm_max(REACH * jump * change / FULL_CHANGE, SHORTEST_REACH);
            depth = glm_max(depth, glm_min(needed, REACH * jump));
            longest = glm_max(longest, jump);
        }
        all->jumps[place] = longest;
        all->depths[place] = depth;
    }
}

// Each step takes its length off the depth, down to `lowest`.
static ss_status grow_regions(ss_job *job, const jump_search *all, float lowest) {
    float *depths = all->depths;
    uint32_t joined[SS_MAX_ADJACENT];
    size_t taken = 0, queued = 0;
    for (uint32_t place = 0; place < all->count; place++) {
        all->is_queued[place] = depths[place] > 0;
        if (all->is_queued[place]) all->queue[queued++] = place;
    }
    while (taken < queued) {
        if (taken % PLACES_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        const uint32_t place = all->queue[taken++ % all->count];
        all->is_queued[place] = false;
        for (int k = ss_joined_to(all->inpainting, place, joined); k-- > 0;) {
            const float depth = depths[place] - ss_step(all->inpainting, place, joined[k]);
            if (!(depth > lowest && depth > depths[joined[k]] + 0.05F)) continue;
            depths[joined[k]] = depth;
            if (!all->is_queued[joined[k]]) all->queue[queued++ % all->count] = joined[k];
            all->is_queued[joined[k]] = true;
        }
    }
    // Some points of a cloud are nobody's neighbours.
    for (uint32_t place = 0; place < all->count && !all->inpainting->graph.samples; place++)
        for (int k = ss_joined_to(all->inpainting, place, joined); k-- > 0;)
            depths[place] = glm_max(depths[place],
                                    depths[joined[k]] - ss_step(all->inpainting, place, joined[k]));
    return SS_OK;
}

// Either surface may be wound either way, so it is the fewer places that face the wrong way.
static void mark_opposed(const jump_search *all) {
    const float *facings = all->inpainting->facings;
    double sum = 0;
    for (size_t place = 0; place < all->count; place++)
        sum += facings[place];
    for (size_t place = 0; place < all->count; place++)
        all->is_mismatched[place] = (sum < 0 ? -facings[place] : facings[place]) < 0;
}

// A patch that faces its seats is stolen if much of its border is in doubt. The inner wall of a
// sleeve faces them too, but its border is sound.
static ss_status find_mismatched(ss_job *job, ss_arena *scratch, const jump_search *all) {
    bool *is_opposed = all->is_mismatched;
    uint32_t *patches, joined[SS_MAX_ADJACENT];
    int64_t *votes;
    mark_opposed(all);
    SS_TRY(ss_sets_new(scratch, all->count, &patches));
    SS_ALLOC(scratch, votes, all->count);
    for (uint32_t place = 0; place < all->count; place++)
        for (int k = is_opposed[place] ? ss_joined_to(all->inpainting, place, joined) : 0; k-- > 0;)
            if (is_opposed[joined[k]]) ss_sets_join(patches, place, joined[k]);
    SS_TRY(ss_job_poll(job));
    for (uint32_t place = 0; place < all->count; place++)
        for (int k = is_opposed[place] ? ss_joined_to(all->inpainting, place, joined) : 0; k-- > 0;)
            if (!is_opposed[joined[k]])
                votes[ss_sets_find(patches, place)] += all->depths[joined[k]] > 0 ? 2 : -1;
    for (uint32_t place = 0; place < all->count; place++)
        all->is_mismatched[place] = is_opposed[place] && votes[ss_sets_find(patches, place)] > 0;
    ss_arena_release(scratch, patches);
    ss_arena_release(scratch, votes);
    return SS_OK;
}

// Zero if there is no jump.
static float mean_reach(const jump_search *all) {
    double sum = 0, count = 0;
    for (size_t place = 0; place < all->count; place++)
        if (all->jumps[place] > 0) sum += REACH * all->jumps[place], count++;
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
        // Round a stolen patch, the weights on the other side of the jump are right.
        SS_TRY(ss_parallel_job(job, all.count, GRAIN, seed_jumps, &all));
    }
    if (reach > 0) SS_TRY(grow_regions(job, &all, -fade));
    for (size_t place = 0; place < all.count; place++)
        inpainting->confidence[place] = glm_smoothstep(0, fade, -all.depths[place]);
    return SS_OK;
}
