// Orients the normals consistently. Neighbours vote on whether theirs agree, and groups of sites
// merge by the surest votes first. All votes between two groups are summed, so that no single bad
// neighbour flips half a model. Once the sure votes have made patches, views from afar vote on
// those too (visibility.c).
#include "cloud/votes.h"

#include "base/parallel.h"
#include "cloud/visibility.h"

// A vote this strong is taken alone, but only within a range of sites, so that a wrong one does no
// wide harm.
enum { SURE = 120, MIN_RANGES = 256, SMALLEST_RANGE = 16, LARGEST_RANGE = 2048 };
// The mean vote that joins two groups falls round by round, to zero.
enum { MAX_ROUNDS = 64 };
static const float FIRST_THRESHOLD = 0.8F, THRESHOLD_STEP = 0.05F;
// Every border counts this many abstentions, which makes short ones wait.
static const float ABSTENTIONS = 1.5F;
// Votes down to this mean make the patches.
static const float PATCH_THRESHOLD = 0.75F;
// The views' vote on a patch counts as a border of this length for each root of its size, or of the
// longer if the neighbours have proved wrong. A weaker vote than the least is left out.
static const float OUTLINE = 4, LONG_OUTLINE = 32, LEAST_DISTANT_VOTE = 0.1F;

typedef struct {
    uint32_t groups[2];
    float votes, count;
} border;

typedef struct {
    const ss_point_surface *surface;
    float usual_thickness;
    int8_t (*votes)[SS_VOTERS];
    // Twice each site's parent in its group, and one more if they face opposite ways.
    uint32_t *parents;
    border *borders, *merged;
    ss_keyed *order;
    size_t border_count;
    float *outlines; // for each root: the length of its borders, negated once it has joined
} orienter;

// Twice the site's root, and one more if they face opposite ways.
static inline uint32_t group_of(uint32_t *parents, uint32_t site) {
    uint32_t turned = 0;
    while (parents[site] / 2 != site) {
        parents[site] = parents[parents[site] / 2] ^ (parents[site] & 1);
        turned ^= parents[site] & 1;
        site = parents[site] / 2;
    }
    return 2 * site + turned;
}

static inline void join(uint32_t *parents, uint32_t a, uint32_t b, bool opposite) {
    a = group_of(parents, a), b = group_of(parents, b);
    if (a / 2 != b / 2)
        parents[(a > b ? a : b) / 2] = ((a > b ? b : a) & ~1U) | ((a ^ b ^ opposite) & 1);
}

static void cast_votes(void *context, size_t begin, size_t end) {
    const orienter *all = context;
    const ss_cloud *cloud = all->surface->cloud;
    for (size_t site = begin; site < end; site++) {
        all->parents[site] = 2 * (uint32_t)site;
        if (!cloud->follows[site])
            ss_cast_votes(all->surface, site, all->usual_thickness, all->votes[site]);
    }
    for (uint32_t site = (uint32_t)begin; site < end; site++) {
        for (size_t k = 0; k < SS_VOTERS; k++) {
            const uint32_t other = ss_voter(cloud, site, k);
            if (abs(all->votes[site][k]) >= SURE && other - begin < end - begin &&
                all->parents[site] / 2 != all->parents[other] / 2)
                join(all->parents, site, other, all->votes[site][k] < 0);
        }
    }
    for (uint32_t site = (uint32_t)begin; site < end; site++)
        all->parents[site] = group_of(all->parents, site);
}

// Counts them while there is no room for them.
static void list_borders(orienter *all) {
    const ss_cloud *cloud = all->surface->cloud;
    all->border_count = 0;
    for (uint32_t point = 0; point < cloud->count; point++) {
        for (size_t k = 0; k < SS_VOTERS; k++) {
            const uint32_t other = ss_voter(cloud, point, k);
            const int8_t vote = all->votes[point][k];
            if (!vote || all->parents[point] / 2 == all->parents[other] / 2) continue;
            if (all->borders)
                all->borders[all->border_count] =
                    (border){{point, other}, (float)vote / SS_FULL_VOTE, 1};
            all->border_count++;
        }
    }
}

// Leaves one border between each two groups.
static ss_status merge_borders(orienter *all) {
    size_t count = 0;
    for (uint32_t i = 0; i < all->border_count; i++) {
        border *own = &all->borders[i];
        const uint32_t a = group_of(all->parents, own->groups[0]);
        const uint32_t b = group_of(all->parents, own->groups[1]);
        *own = (border){{a / 2, b / 2}, (a ^ b) & 1 ? -own->votes : own->votes, own->count};
        if (a / 2 != b / 2) all->order[count++] = (ss_keyed){ss_pair_key(a / 2, b / 2), i};
    }
    SS_TRY(ss_sort_keyed(all->order, count));
    border *merged = all->merged;
    all->border_count = 0;
    for (size_t i = 0; i < count; i++) {
        const border *own = &all->borders[all->order[i].value];
        if (i == 0 || all->order[i].key != all->order[i - 1].key) {
            merged[all->border_count++] = *own;
        } else {
            merged[all->border_count - 1].votes += own->votes;
            merged[all->border_count - 1].count += own->count;
        }
    }
    all->merged = all->borders;
    all->borders = merged;
    return SS_OK;
}

static void measure_outlines(const orienter *all) {
    const border *end = all->borders + all->border_count;
    for (const border *own = all->borders; own < end; own++)
        all->outlines[own->groups[0]] = all->outlines[own->groups[1]] = 0;
    for (const border *own = all->borders; own < end; own++)
        for (int k = 0; k < 2; k++)
            all->outlines[own->groups[k]] += own->count;
}

// In a round, a group joins one larger group at most, so a small one never bridges two others.
static ss_status join_groups(const orienter *all, float threshold, bool *any) {
    size_t count = 0;
    for (uint32_t i = 0; i < all->border_count; i++) {
        const float mean = fabsf(all->borders[i].votes) / (all->borders[i].count + ABSTENTIONS);
        if (mean > threshold) all->order[count++] = (ss_keyed){(uint64_t)(2000 * (1 - mean)), i};
    }
    SS_TRY(ss_sort_keyed(all->order, count));
    measure_outlines(all);
    for (size_t i = 0; i < count; i++) {
        const border *own = &all->borders[all->order[i].value];
        const uint32_t a = own->groups[0], b = own->groups[1];
        float *lesser = &all->outlines[fabsf(all->outlines[a]) < fabsf(all->outlines[b]) ? a : b];
        if (*lesser < 0) continue;
        *lesser = -*lesser;
        join(all->parents, a, b, own->votes < 0);
    }
    *any = count > 0;
    return SS_OK;
}

// Takes the votes from the surest down to a mean of `last`.
static ss_status grow_groups(ss_job *job, orienter *all, float first, float last) {
    bool any = true;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const float threshold = glm_max(first - THRESHOLD_STEP * (float)round, last);
        SS_TRY(ss_job_poll(job));
        if (any) SS_TRY(merge_borders(all));
        SS_TRY(join_groups(all, threshold, &any));
        if (!any && threshold == last) return SS_OK;
    }
    return merge_borders(all);
}

// For ss_find_inward: the group of the largest visible patch, and the side of it that faces out.
static uint32_t visible_outside(const ss_visibility *visible, const uint32_t *groups) {
    const uint32_t largest = groups[visible->patches[0].site] / 2;
    float outward = 0;
    for (const ss_visible_patch *own = visible->patches; own < visible->patches + visible->count;
         own++)
        if (groups[own->site] / 2 == largest)
            outward += groups[own->site] % 2 ? -own->outward : own->outward;
    return 2 * largest + (outward < 0);
}

// Joins what is left to join. The lowest bit of `groups` then tells which normals face inward.
// `visible` may be NULL.
static ss_status finish(ss_job *job, orienter *all, const vec3s *given,
                        const ss_visibility *visible, uint32_t *groups) {
    SS_TRY(grow_groups(job, all, visible ? FIRST_THRESHOLD : PATCH_THRESHOLD, 0));
    const ss_cloud *cloud = all->surface->cloud;
    uint32_t count = 0;
    for (uint32_t site = 0; site < cloud->count; site++) {
        if (cloud->follows[site]) continue;
        const uint32_t group = group_of(all->parents, site);
        groups[site] = group / 2 == site ? 2 * count++ : groups[group / 2] + group % 2;
    }
    const uint32_t outside = visible ? visible_outside(visible, groups) : SS_NONE;
    return ss_find_inward(given, all->surface, outside, groups, count);
}

// Finishes a copy, for a first guess at which normals face inward.
static ss_status guess_by_neighbors(ss_job *job, const orienter *all, uint32_t *groups) {
    SS_SCRATCH(scratch);
    const size_t count = all->surface->cloud->count;
    orienter copy = *all;
    SS_ALLOC(scratch, copy.parents, count);
    SS_ALLOC(scratch, copy.borders, all->border_count);
    memcpy(copy.parents, all->parents, count * sizeof *copy.parents);
    memcpy(copy.borders, all->borders, all->border_count * sizeof *copy.borders);
    return finish(job, &copy, NULL, NULL, groups);
}

// Gives each visible patch a border with the largest.
static ss_status add_distant_borders(ss_arena *scratch, orienter *all,
                                     const ss_visibility *visible) {
    const ss_visible_patch *patches = visible->patches;
    const size_t count = visible->count;
    const float outline = visible->overrules_guess ? LONG_OUTLINE : OUTLINE;
    const border *near = all->borders;
    SS_ALLOC(scratch, all->borders, all->border_count + count);
    SS_ALLOC(scratch, all->merged, all->border_count + count);
    SS_ALLOC(scratch, all->order, all->border_count + count);
    memcpy(all->borders, near, all->border_count * sizeof *near);
    for (size_t i = 1; i < count; i++) {
        const float length = outline * sqrtf(patches[i].size);
        if (fabsf(patches[i].vote) > LEAST_DISTANT_VOTE)
            all->borders[all->border_count++] =
                (border){{patches[0].site, patches[i].site}, length * patches[i].vote, length};
    }
    return SS_OK;
}

static ss_status finish_by_views(ss_job *job, ss_arena *scratch, orienter *all, uint32_t *groups) {
    for (uint32_t site = 0; site < all->surface->cloud->count; site++)
        all->parents[site] = group_of(all->parents, site);
    SS_TRY(guess_by_neighbors(job, all, groups));
    ss_visibility found;
    SS_TRY(ss_find_visibility(job, scratch, all->surface, all->parents, groups, &found));
    if (!found.count) return SS_OK;
    SS_TRY(add_distant_borders(scratch, all, &found));
    return finish(job, all, NULL, &found, groups);
}

ss_status ss_orient_normals(ss_job *job, ss_arena *scratch, const vec3s *given,
                            const ss_point_surface *surface) {
    const ss_cloud *cloud = surface->cloud;
    orienter all = {.surface = surface,
                    .usual_thickness = ss_cloud_median(cloud, surface->thickness, 1)};
    SS_ALLOC(scratch, all.votes, cloud->count);
    SS_ALLOC(scratch, all.parents, cloud->count);
    const float range = glm_clamp((float)cloud->count / MIN_RANGES, SMALLEST_RANGE, LARGEST_RANGE);
    SS_TRY(ss_parallel_job(job, cloud->count, (size_t)range, cast_votes, &all));
    list_borders(&all);
    SS_ALLOC(scratch, all.borders, all.border_count);
    SS_ALLOC(scratch, all.merged, all.border_count);
    SS_ALLOC(scratch, all.order, all.border_count);
    SS_ALLOC(scratch, all.outlines, cloud->count);
    list_borders(&all);
    SS_TRY(grow_groups(job, &all, FIRST_THRESHOLD, PATCH_THRESHOLD));
    uint32_t *groups;
    SS_ALLOC(scratch, groups, cloud->count);
    SS_TRY(given ? finish(job, &all, given, NULL, groups)
                 : finish_by_views(job, scratch, &all, groups));
    for (uint32_t site = 0; site < cloud->count; site++)
        if (groups[site] % 2) surface->normals[site] = glms_vec3_negate(surface->normals[site]);
    return SS_OK;
}
