// Neighbours vote on whether their normals agree. Sites grow into groups that are oriented within,
// by the surest votes first, and all the votes between two groups count together, so that no single
// bad neighbour turns half a model over.
#include "cloud/skin.h"

#include "base/parallel.h"

enum { VOTERS = 7, GRAIN = 8192, FULL_VOTE = 127 };
// A vote this strong is taken alone.
enum { SURE = 122 };
// The mean vote that joins two groups, round by round.
static const float BARS[] = {0.8F, 0.7F, 0.6F, 0.5F, 0.4F, 0.3F, 0.2F, 0.1F, 0.03F, 0};
// A group is closed enough to have an outside if its normals lean this far from its centre.
static const double ROUND = 0.08;

typedef struct {
    uint32_t groups[2];
    float votes, count;
} border;

typedef struct {
    const ss_skin *skin;
    int8_t (*votes)[VOTERS + 1];
    // Twice each site's parent in its group, and one more if they face opposite ways.
    uint32_t *parents;
    border *borders, *merged;
    ss_keyed *order;
    size_t border_count;
} election;

// A normal that is carried along an arc to a neighbour arrives mirrored (Xie et al., 2003). Noise
// also gives steep steps, so only crisp sites trust that in full.
static void cast_votes(void *context, size_t begin, size_t end) {
    const election *poll = context;
    const ss_skin *skin = poll->skin;
    const ss_cloud *cloud = skin->cloud;
    for (size_t point = begin; point < end; point++) {
        poll->parents[point] = 2 * (uint32_t)point;
        const uint32_t *row = ss_cloud_row(cloud, point);
        for (size_t k = 1; k <= VOTERS && k < cloud->k && !cloud->follows[point]; k++) {
            const vec3s own = skin->normals[point], other = skin->normals[row[k]];
            const vec3s step = v3_sub(cloud->positions[row[k]], cloud->positions[point]);
            const float rise =
                v3_dot(own, step) * v3_dot(other, step) / (v3_length2(step) + 1e-30F);
            const bool crisp = skin->crisp[point] && skin->crisp[row[k]];
            float vote = v3_dot(own, other) - (crisp ? 2 : 1.3F) * rise;
            // Two planes that run side by side are the two sides of something.
            if (crisp && fabsf(rise) > 0.01F && fabsf(v3_dot(own, other)) > 0.97F &&
                rise * v3_dot(own, other) > 0)
                vote = rise > 0 ? -0.7F : 0.7F;
            poll->votes[point][k] = (int8_t)(FULL_VOTE * glm_clamp(vote, -1, 1));
        }
    }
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

// Counts them while there is no room for them.
static void list_borders(election *poll) {
    const ss_cloud *cloud = poll->skin->cloud;
    poll->border_count = 0;
    for (uint32_t point = 0; point < cloud->count; point++) {
        const uint32_t *row = ss_cloud_row(cloud, point);
        for (size_t k = 1; k <= VOTERS; k++) {
            const int vote = poll->votes[point][k];
            if (!vote || abs(vote) >= SURE || poll->parents[point] / 2 == poll->parents[row[k]] / 2)
                continue;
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

static ss_status grow_groups(ss_job *job, ss_arena *scratch, election *poll) {
    const ss_cloud *cloud = poll->skin->cloud;
    for (uint32_t point = 0; point < cloud->count; point++) {
        const uint32_t *row = ss_cloud_row(cloud, point);
        for (size_t k = 1; k <= VOTERS; k++)
            if (abs(poll->votes[point][k]) >= SURE &&
                poll->parents[point] / 2 != poll->parents[row[k]] / 2)
                join(poll->parents, point, row[k], poll->votes[point][k] < 0);
    }
    for (uint32_t point = 0; point < cloud->count; point++)
        poll->parents[point] = group_of(poll->parents, point);
    list_borders(poll);
    SS_ALLOC(scratch, poll->borders, poll->border_count);
    SS_ALLOC(scratch, poll->merged, poll->border_count);
    SS_ALLOC(scratch, poll->order, poll->border_count);
    list_borders(poll);
    for (size_t round = 0; round < sizeof BARS / sizeof *BARS; round++) {
        SS_TRY(ss_job_poll(job));
        SS_TRY(merge_borders(poll));
        for (const border *own = poll->borders; own < poll->borders + poll->border_count; own++)
            if (fabsf(own->votes) > BARS[round] * (own->count + 0.5F))
                join(poll->parents, own->groups[0], own->groups[1], own->votes < 0);
    }
    return SS_OK;
}

// Sums over a group, by area, with positions taken from its root.
typedef struct {
    uint32_t root;
    double area, position[3], normal[3], square, volume, agreement;
} tally;

static void add_site(tally *sums, const ss_skin *skin, const vec3s *given, size_t site) {
    const ss_cloud *cloud = skin->cloud;
    // By its nearest neighbours' reach too, so that an outlier does not count for a wall.
    const uint32_t *row = ss_cloud_row(cloud, site);
    const double reach =
        glm_min(ss_cloud_reach(cloud, site), ss_cloud_reach(cloud, row[cloud->k / 2]));
    const double area = reach * reach + 1e-30;
    const vec3s at = v3_sub(cloud->positions[site], cloud->positions[sums->root]);
    const vec3s normal = skin->normals[site];
    sums->area += area;
    sums->square += area * v3_length2(at);
    sums->volume += area * v3_dot(at, normal);
    if (given) sums->agreement += v3_dot(normal, v3_unit(given[cloud->sources[site]]));
    for (int axis = 0; axis < 3; axis++) {
        sums->position[axis] += area * at.raw[axis];
        sums->normal[axis] += area * normal.raw[axis];
    }
}

// A sheet has no outside, and faces along its nearest axis, as ground does.
static bool faces_inward(const tally *sums) {
    if (sums->agreement != 0) return sums->agreement < 0;
    double volume = sums->volume, square = sums->square, facing = 0;
    for (int axis = 0; axis < 3; axis++) {
        volume -= sums->position[axis] / sums->area * sums->normal[axis];
        square -= sums->position[axis] / sums->area * sums->position[axis];
        if (fabs(sums->normal[axis]) > fabs(facing)) facing = sums->normal[axis];
    }
    const bool is_round = volume * volume > ROUND * ROUND * square * sums->area;
    return is_round || fabs(facing) < 0.5 * sums->area ? volume < 0 : facing < 0;
}

ss_status ss_orient_normals(ss_job *job, ss_arena *scratch, const vec3s *given,
                            const ss_skin *skin) {
    const ss_cloud *cloud = skin->cloud;
    election poll = {.skin = skin};
    SS_ALLOC(scratch, poll.votes, cloud->count);
    SS_ALLOC(scratch, poll.parents, cloud->count);
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, cast_votes, &poll));
    SS_TRY(grow_groups(job, scratch, &poll));
    uint32_t *numbers, count = 0;
    SS_ALLOC(scratch, numbers, cloud->count);
    for (uint32_t site = 0; site < cloud->count; site++) {
        if (cloud->follows[site]) continue;
        const uint32_t group = group_of(poll.parents, site);
        numbers[site] = group / 2 == site ? count++ : numbers[group / 2];
        if (group % 2) skin->normals[site] = glms_vec3_negate(skin->normals[site]);
    }
    tally *tallies;
    bool *inward;
    SS_ALLOC(scratch, tallies, count);
    SS_ALLOC(scratch, inward, count);
    for (uint32_t site = 0; site < cloud->count; site++) {
        if (cloud->follows[site]) continue;
        if (poll.parents[site] / 2 == site) tallies[numbers[site]].root = site;
        add_site(&tallies[numbers[site]], skin, given, site);
    }
    for (size_t group = 0; group < count; group++)
        inward[group] = faces_inward(&tallies[group]);
    for (size_t site = 0; site < cloud->count; site++)
        if (!cloud->follows[site] && inward[numbers[site]])
            skin->normals[site] = glms_vec3_negate(skin->normals[site]);
    return SS_OK;
}
