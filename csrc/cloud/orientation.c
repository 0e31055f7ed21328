// Neighbours vote on whether their normals agree. Sites grow into groups that are oriented within,
// by the surest votes first, and all the votes between two groups count together, so that no single
// bad neighbour turns half a model over.
#include "cloud/skin.h"

#include "base/parallel.h"

enum { VOTERS = 7, FULL_VOTE = 127 };
// A vote this strong is taken alone, but only within a range of sites, so that a wrong one does no
// wide harm.
enum { SURE = 120, FEWEST_RANGES = 256, SMALLEST_RANGE = 16, LARGEST_RANGE = 2048 };
// The mean vote that joins two groups, round by round.
static const float BARS[] = {0.93F, 0.87F, 0.8F, 0.7F, 0.6F,  0.5F,
                             0.4F,  0.3F,  0.2F, 0.1F, 0.03F, 0};

static const float MIRRORED = 1.3F, PARALLEL = 0.97F, OFF_PLANE = 0.01F, CLUTTER = 3, DOUBT = 0.5F;

typedef struct {
    uint32_t groups[2];
    float votes, count;
} border;

typedef struct {
    const ss_skin *skin;
    float usual_thickness;
    int8_t (*votes)[VOTERS + 1];
    // Twice each site's parent in its group, and one more if they face opposite ways.
    uint32_t *parents;
    border *borders, *merged;
    ss_keyed *order;
    size_t border_count;
} election;

// A normal that is carried along an arc to a neighbour arrives mirrored (Xie et al., 2003). Noise
// also gives steep steps, so only crisp sites trust that in full.
static float vote_on(const ss_skin *skin, size_t site, uint32_t other) {
    const vec3s step = v3_sub(skin->cloud->positions[other], skin->cloud->positions[site]);
    const float cosine = v3_dot(skin->normals[site], skin->normals[other]);
    const float rise = v3_dot(skin->normals[site], step) * v3_dot(skin->normals[other], step) /
                       (v3_length2(step) + 1e-30F);
    if (!skin->crisp[site] || !skin->crisp[other]) return cosine - MIRRORED * rise;
    // Two planes that run side by side are the two sides of something.
    if (fabsf(cosine) > PARALLEL && rise * cosine > OFF_PLANE) return -0.7F * cosine;
    return cosine - 2 * rise;
}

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
    const election *poll = context;
    const ss_skin *skin = poll->skin;
    const ss_cloud *cloud = skin->cloud;
    for (size_t site = begin; site < end; site++) {
        poll->parents[site] = 2 * (uint32_t)site;
        if (cloud->follows[site]) continue;
        const uint32_t *row = ss_cloud_row(cloud, site);
        size_t crisp = 0;
        for (size_t k = 0; k < cloud->k; k++)
            crisp += skin->crisp[row[k]];
        for (size_t k = 1; k <= VOTERS && k < cloud->k; k++) {
            // Among crisp sites, one that found no plane may be on either side.
            const bool doubtful = crisp > 1 && !(skin->crisp[site] && skin->crisp[row[k]]);
            const float clutter = skin->crisp[site] && skin->crisp[row[k]]
                                      ? 0
                                      : glm_max(skin->thickness[site], skin->thickness[row[k]]) -
                                            2 * poll->usual_thickness;
            const float vote = glm_clamp(vote_on(skin, site, row[k]), -1, 1);
            poll->votes[site][k] = (int8_t)(FULL_VOTE * (doubtful ? DOUBT : 1) * vote /
                                            (1 + CLUTTER * glm_max(clutter, 0)));
        }
    }
    for (uint32_t site = (uint32_t)begin; site < end; site++) {
        const uint32_t *row = ss_cloud_row(cloud, site);
        for (size_t k = 1; k <= VOTERS; k++)
            if (abs(poll->votes[site][k]) >= SURE && row[k] - begin < end - begin &&
                poll->parents[site] / 2 != poll->parents[row[k]] / 2)
                join(poll->parents, site, row[k], poll->votes[site][k] < 0);
    }
    for (uint32_t site = (uint32_t)begin; site < end; site++)
        poll->parents[site] = group_of(poll->parents, site);
}

// Counts them while there is no room for them.
static void list_borders(election *poll) {
    const ss_cloud *cloud = poll->skin->cloud;
    poll->border_count = 0;
    for (uint32_t point = 0; point < cloud->count; point++) {
        const uint32_t *row = ss_cloud_row(cloud, point);
        for (size_t k = 1; k <= VOTERS; k++) {
            const int vote = poll->votes[point][k];
            if (!vote || poll->parents[point] / 2 == poll->parents[row[k]] / 2) continue;
            if (poll->borders)
                poll->borders[poll->border_count] =
                    (border){{point, row[k]}, (float)vote / FULL_VOTE, 1};
            poll->border_count++;
        }
    }
}

// Leaves one border between each two groups.
static ss_status merge_borders(election *poll) {
    size_t count = 0;
    for (uint32_t i = 0; i < poll->border_count; i++) {
        border *own = &poll->borders[i];
        const uint32_t a = group_of(poll->parents, own->groups[0]);
        const uint32_t b = group_of(poll->parents, own->groups[1]);
        *own = (border){{a / 2, b / 2}, (a ^ b) & 1 ? -own->votes : own->votes, own->count};
        if (a / 2 != b / 2) poll->order[count++] = (ss_keyed){ss_pair_key(a / 2, b / 2), i};
    }
    SS_TRY(ss_sort_keyed(poll->order, count));
    border *merged = poll->merged;
    poll->border_count = 0;
    for (size_t i = 0; i < count; i++) {
        const border *own = &poll->borders[poll->order[i].value];
        if (i == 0 || poll->order[i].key != poll->order[i - 1].key) {
            merged[poll->border_count++] = *own;
        } else {
            merged[poll->border_count - 1].votes += own->votes;
            merged[poll->border_count - 1].count += own->count;
        }
    }
    poll->merged = poll->borders;
    poll->borders = merged;
    return SS_OK;
}

static ss_status join_groups(const election *poll, float bar) {
    size_t count = 0;
    for (uint32_t i = 0; i < poll->border_count; i++) {
        const float mean = fabsf(poll->borders[i].votes) / (poll->borders[i].count + 0.5F);
        if (mean > bar) poll->order[count++] = (ss_keyed){(uint64_t)(2000 * (1 - mean)), i};
    }
    SS_TRY(ss_sort_keyed(poll->order, count));
    for (size_t i = 0; i < count; i++) {
        const border *own = &poll->borders[poll->order[i].value];
        join(poll->parents, own->groups[0], own->groups[1], own->votes < 0);
    }
    return SS_OK;
}

static ss_status grow_groups(ss_job *job, ss_arena *scratch, election *poll) {
    list_borders(poll);
    SS_ALLOC(scratch, poll->borders, poll->border_count);
    SS_ALLOC(scratch, poll->merged, poll->border_count);
    SS_ALLOC(scratch, poll->order, poll->border_count);
    list_borders(poll);
    for (size_t round = 0; round < sizeof BARS / sizeof *BARS; round++) {
        SS_TRY(ss_job_poll(job));
        SS_TRY(merge_borders(poll));
        SS_TRY(join_groups(poll, BARS[round]));
    }
    return SS_OK;
}

ss_status ss_orient_normals(ss_job *job, ss_arena *scratch, const vec3s *given,
                            const ss_skin *skin) {
    const ss_cloud *cloud = skin->cloud;
    election poll = {.skin = skin,
                     .usual_thickness = ss_rough_median(skin->thickness, cloud->count, 1)};
    SS_ALLOC(scratch, poll.votes, cloud->count);
    SS_ALLOC(scratch, poll.parents, cloud->count);
    const float range =
        glm_clamp((float)cloud->count / FEWEST_RANGES, SMALLEST_RANGE, LARGEST_RANGE);
    SS_TRY(ss_parallel_job(job, cloud->count, (size_t)range, cast_votes, &poll));
    SS_TRY(grow_groups(job, scratch, &poll));
    uint32_t *groups, count = 0;
    SS_ALLOC(scratch, groups, cloud->count);
    for (uint32_t site = 0; site < cloud->count; site++) {
        if (cloud->follows[site]) continue;
        const uint32_t group = group_of(poll.parents, site);
        groups[site] = group / 2 == site ? count++ : groups[group / 2];
        if (group % 2) skin->normals[site] = glms_vec3_negate(skin->normals[site]);
    }
    return ss_turn_outward(scratch, given, skin, groups, count);
}
