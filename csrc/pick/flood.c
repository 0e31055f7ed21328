// Prunes a k-nearest-neighbour graph by the local spacing, and finds the seed's connected
// component by union-find. The graph is the slow part, and serves any number of floods.
#include "pick/flood.h"

#include "base/parallel.h"
#include "cloud/cloud.h"
#include "geometry/sets.h"

enum { GRAIN = 1 << 14 };
// A point's spacing is the distance to its neighbour of this rank, which chance varies far less
// than that to the nearest.
enum { SPACING_RANK = 5 };
static const float LONGEST_EDGE = 2; // in spacings

typedef struct {
    ss_cloud cloud;
    uint32_t *neighbors;
} pruning;

static float spacing_of(const ss_cloud *cloud, size_t node) {
    return ss_cloud_distances(cloud, node)[ss_least(SPACING_RANK, cloud->k - 1)];
}

static void prune_rows(void *context, size_t begin, size_t end) {
    const pruning *work = context;
    const ss_cloud *cloud = &work->cloud;
    for (size_t node = begin; node < end; node++) {
        const uint32_t *row = ss_cloud_row(cloud, node);
        const float *distances = ss_cloud_distances(cloud, node), own = spacing_of(cloud, node);
        uint32_t *kept = work->neighbors + node * SS_FLOOD_NEIGHBORS;
        size_t count = 0;
        for (size_t k = 0; k < cloud->k && count < SS_FLOOD_NEIGHBORS; k++)
            if (row[k] != node &&
                distances[k] <= LONGEST_EDGE * glm_min(own, spacing_of(cloud, row[k])))
                kept[count++] = row[k];
        // A duplicate goes with its site, even if that is the only one and so has no spacing.
        if (count == 0 && cloud->is_duplicate[node]) kept[count++] = row[0];
        while (count < SS_FLOOD_NEIGHBORS)
            kept[count++] = SS_NONE;
    }
}

ss_status ss_adjacency_of(ss_job *job, ss_arena *arena, const vec3s *positions, size_t count,
                          ss_adjacency *adjacency) {
    SS_SCRATCH(scratch);
    pruning work;
    SS_TRY(ss_cloud_open(job, scratch, positions, NULL, count, &work.cloud));
    SS_TRY(ss_cloud_connect(job, scratch, &work.cloud, SS_FLOOD_NEIGHBORS + 1));
    SS_TRY(ss_cloud_thin_crowds(job, scratch, &work.cloud));
    SS_ALLOC(arena, work.neighbors, count * SS_FLOOD_NEIGHBORS);
    SS_TRY(ss_parallel_job(job, count, GRAIN, prune_rows, &work));
    ss_arena_move(scratch, arena, work.cloud.sources);
    *adjacency = (ss_adjacency){count, work.cloud.sources, work.neighbors};
    return SS_OK;
}

ss_status ss_flood(ss_job *job, const ss_adjacency *adjacency, size_t seed, bool *is_taken) {
    const size_t count = adjacency->count;
    if (count > SS_MAX_SURFELS)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are more than %d points", SS_MAX_SURFELS);
    SS_SCRATCH(scratch);
    bool *is_open;
    uint32_t *sets, start = SS_NONE;
    SS_ALLOC(scratch, is_open, count);
    SS_TRY(ss_sets_new(scratch, count, &sets));
    for (uint32_t node = 0; node < count; node++) {
        const uint32_t point = adjacency->points[node];
        if (point >= count) return SS_FAIL(job, SS_BAD_INPUT, "a node has no point");
        is_open[node] = is_taken[point];
        if (point == seed) start = node;
    }
    if (start == SS_NONE) return SS_FAIL(job, SS_BAD_INPUT, "the seed is not one of the points");
    for (uint32_t node = 0; node < count; node++) {
        if (node % (16 * GRAIN) == 0) SS_TRY(ss_job_poll(job));
        const uint32_t *row = adjacency->neighbors + (size_t)node * SS_FLOOD_NEIGHBORS;
        for (size_t k = 0; is_open[node] && k < SS_FLOOD_NEIGHBORS && row[k] < count; k++)
            if (is_open[row[k]] && sets[row[k]] != sets[node]) ss_sets_join(sets, node, row[k]);
    }
    ss_sets_number(sets, count);
    for (size_t node = 0; node < count; node++)
        is_taken[adjacency->points[node]] = is_open[node] && sets[node] == sets[start];
    return SS_OK;
}
