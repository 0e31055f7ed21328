// Where points crowd along scan lines or in clumps, their nearest neighbours show no surface. A few
// of them are kept as sites, about as far apart as the lines or clumps are, and the rest follow.
#include "cloud/vicinity.h"

#include "base/parallel.h"

enum { GRAIN = 1024, MOST_ROUNDS = 3, MOST_FAILURES = 4 };
// A clump ends where the next point is this many times further off.
static const float CLUMP_GAP = 8;
// Chance puts some points close together, but not one in this many.
enum { RAREST_CLUMPS = 6 };
static const float THICK = 0.1F;

// These give the distance up to which points follow, in units of the reach, or zero.

static float clump_radius(const ss_vicinity *around, size_t least) {
    for (size_t k = around->count - 1; k > least; k--)
        if (around->distances[k] > CLUMP_GAP * around->distances[k - 1])
            return 2 * around->distances[k - 1];
    return 0;
}

static float line_radius(const ss_vicinity *around, size_t first, vec3s direction) {
    for (size_t k = first; k < around->count; k++)
        if (fabsf(v3_dot(ss_offset(around, k), direction)) < 0.7F * around->distances[k])
            return 0.6F * around->distances[k];
    return 0;
}

static float wide_radius(const ss_cloud *cloud, size_t point, const ss_shape *near,
                         ss_vicinity *around) {
    float radius = 0;
    for (size_t count = SS_MOST_AROUND / 4; count <= SS_MOST_AROUND && radius == 0; count *= 4) {
        ss_look_wider(cloud, point, count, around);
        // A small part that lies alone is no clump.
        if (around->count < count) return 0;
        radius = clump_radius(around, cloud->k - 1);
        if (radius == 0 && ss_is_line(near))
            radius = line_radius(around, cloud->k / 2, ss_shape_axis(near, 2));
    }
    return radius;
}

static bool has_clumps(const ss_cloud *cloud, size_t begin, size_t end) {
    size_t clumped = 0;
    for (size_t point = begin; point < end; point++) {
        const float *distances = ss_cloud_distances(cloud, point);
        bool gap = false;
        for (size_t k = 2; k < cloud->k; k++)
            gap |= distances[k] > CLUMP_GAP * distances[k - 1];
        clumped += gap && !cloud->follows[point];
    }
    return RAREST_CLUMPS * clumped > end - begin;
}

// A site takes followers only from its own range, so that threads do not meet.
static void take_followers(void *context, size_t begin, size_t end) {
    const ss_cloud *cloud = context;
    const bool clumps = has_clumps(cloud, begin, end);
    int failures = 0;
    for (size_t point = begin; point < end && (clumps || failures < MOST_FAILURES); point++) {
        if (cloud->follows[point]) continue;
        ss_vicinity around;
        ss_look_near(cloud, point, &around);
        float radius = clumps ? clump_radius(&around, 1) : 0;
        if (radius == 0 && failures < MOST_FAILURES) {
            const ss_shape shape = ss_shape_of(&around, NULL);
            if (!ss_is_line(&shape) && ss_thickness(&shape) < THICK) continue;
            radius = wide_radius(cloud, point, &shape, &around);
            failures = radius > 0 ? 0 : failures + 1;
        }
        for (size_t k = 1; k < around.count && around.distances[k] < radius; k++)
            if (around.ids[k] > point && around.ids[k] < end) cloud->follows[around.ids[k]] = true;
    }
}

ss_status ss_cloud_even(ss_job *job, ss_arena *arena, ss_cloud *cloud) {
    for (int round = 0; round < MOST_ROUNDS && cloud->site_count > SS_MOST_AROUND / 4; round++) {
        SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, take_followers, cloud));
        size_t sites = 0;
        for (size_t point = 0; point < cloud->count; point++)
            sites += !cloud->follows[point];
        const size_t taken = cloud->site_count - sites;
        if (taken) SS_TRY(ss_cloud_connect(job, arena, cloud, cloud->k));
        if (taken < sites) break;
    }
    return SS_OK;
}
