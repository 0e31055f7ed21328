// Neighbours vote on whether their normals agree. Sites grow into groups that are oriented within,
// by the surest votes first, and all the votes between two groups count together, so that no single
// bad neighbour turns half a model over.
#include "cloud/votes.h"

#include "base/parallel.h"

// A vote this strong is taken alone, but only within a range of sites, so that a wrong one does no
// wide harm.
enum { SURE = 120, FEWEST_RANGES = 256, SMALLEST_RANGE = 16, LARGEST_RANGE = 2048 };
// The mean vote that joins two groups falls round by round, to zero.
enum { MOST_ROUNDS = 64 };
static const float FIRST_BAR = 0.8F, BAR_STEP = 0.05F;
// Every border counts this many abstentions, which makes short ones wait.
static const float ABSTENTIONS = 1.5F;

typedef struct {
    uint32_t groups[2];
    float votes, count;
} border;

typedef struct {
    const ss_skin *skin;
    float usual_thickness;
    int8_t (*votes)[SS_VOTERS];
    // Twice each site's parent in its group, and one more if they face opposite ways.
    uint32_t *parents;
    border *borders, *merged;
    ss_keyed *order;
    size_t border_count;
    float *outlines; // for each root: the length of its borders, negated once it has joined
} election;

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
    const ss_cloud *cloud = poll->skin->cloud;
    for (size_t site = begin; site < end; site++) {
        poll->parents[site] = 2 * (uint32_t)site;
        if (!cloud->follows[site])
            ss_cast_votes(poll->skin, site, poll->usual_thickness, poll->votes[site]);
    }
    for (uint32_t site = (uint32_t)begin; site < end; site++) {
        for (size_t k = 0; k < SS_VOTERS; k++) {
            const uint32_t other = ss_voter(cloud, site, k);
            if (abs(poll->votes[site][k]) >= SURE && other - begin < end - begin &&
                poll->parents[site] / 2 != poll->parents[other] / 2)
                join(poll->parents, site, other, poll->votes[site][k] < 0);
        }
    }
    for (uint32_t site = (uint32_t)begin; site < end; site++)
        poll->parents[site] = group_of(poll->parents, site);
}

// Counts them while there is no room for them.
static void list_borders(election *poll) {
    const ss_cloud *cloud = poll->skin->cloud;
    poll->border_count = 0;
    for (uint32_t point = 0; point < cloud->count; point++) {
        for (size_t k = 0; k < SS_VOTERS; k++) {
            const uint32_t other = ss_voter(cloud, point, k);
            const int8_t vote = poll->votes[point][k];
            if (!vote || poll->parents[point] / 2 == poll->parents[other] / 2) continue;
            if (poll->borders)
                poll->borders[poll->border_count] =
                    (border){{point, other}, (float)vote / SS_FULL_VOTE, 1};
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

static void measure_outlines(const election *poll) {
    const border *end = poll->borders + poll->border_count;
    for (const border *own = poll->borders; own < end; own++)
        poll->outlines[own->groups[0]] = poll->outlines[own->groups[1]] = 0;
    for (const border *own = poll->borders; own < end; own++)
        for (int k = 0; k < 2; k++)
            poll->outlines[own->groups[k]] += own->count;
}

// In a round, a group joins one larger group at most, so a small one never bridges two others.
static ss_status join_groups(const election *poll, float bar, bool *any) {
    size_t count = 0;
    for (uint32_t i = 0; i < poll->border_count; i++) {
        const float mean = fabsf(poll->borders[i].votes) / (poll->borders[i].count + ABSTENTIONS);
        if (mean > bar) poll->order[count++] = (ss_keyed){(uint64_t)(2000 * (1 - mean)), i};
    }
    SS_TRY(ss_sort_keyed(poll->order, count));
    measure_outlines(poll);
    for (size_t i = 0; i < count; i++) {
        const border *own = &poll->borders[poll->order[i].value];
        const uint32_t a = own->groups[0], b = own->groups[1];
        float *lesser =
            &poll->outlines[fabsf(poll->outlines[a]) < fabsf(poll->outlines[b]) ? a : b];
        if (*lesser < 0) continue;
        *lesser = -*lesser;
        join(poll->parents, a, b, own->votes < 0);
    }
    *any = count > 0;
    return SS_OK;
}

static ss_status grow_groups(ss_job *job, ss_arena *scratch, election *poll) {
    list_borders(poll);
    SS_ALLOC(scratch, poll->borders, poll->border_count);
    SS_ALLOC(scratch, poll->merged, poll->border_count);
    SS_ALLOC(scratch, poll->order, poll->border_count);
    SS_ALLOC(scratch, poll->outlines, poll->skin->cloud->count);
    list_borders(poll);
    bool any = true;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const float bar = glm_max(FIRST_BAR - BAR_STEP * (float)round, 0);
        SS_TRY(ss_job_poll(job));
        if (any) SS_TRY(merge_borders(poll));
        SS_TRY(join_groups(poll, bar, &any));
    }
    return SS_OK;
}

ss_status ss_orient_normals(ss_job *job, ss_arena *scratch, const vec3s *given,
                            const ss_skin *skin) {
    const ss_cloud *cloud = skin->cloud;
    election poll = {.skin = skin, .usual_thickness = ss_cloud_median(cloud, skin->thickness, 1)};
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
