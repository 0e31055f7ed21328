// Where points crowd along scan lines or in clumps, their nearest neighbours show no surface. A few
// of them are kept as sites, about as far apart as the lines or clumps are, and the rest follow.
#include "cloud/neighborhood.h"

#include "base/parallel.h"

#include <string.h>

enum { GRAIN = 1024, MAX_ROUNDS = 3, LONGEST_PAUSE = 128 };
// Chance crowds some points of any cloud, but not one in this many.
enum { RAREST_CROWDS = 16 };
// A clump ends where the next point is this many times further off. One that fills a row might be
// a small part instead, and needs a wider gap.
static const float CLUMP_GAP = 8, WIDE_CLUMP_GAP = 30;
static const float THICK = 0.1F, NARROW = 0.3F;
// In units of a row's reach: how far the next scan line may be.
static const float NEAREST_LINE = 0.5F, FURTHEST_LINE = 80;

// The `_radius` functions give the distance within which points become followers, or zero.

static float clump_radius(const ss_neighborhood *around, float gap) {
    for (size_t k = around->count - 1; k > 1; k--)
        if (around->distances[k] > gap * around->distances[k - 1])
            return 2 * around->distances[k - 1] * around->reach;
    return 0;
}

typedef struct {
    const vec3s *positions;
    vec3s at, direction;
    float least2;
} scan_line;

static bool is_off_line(const void *context, uint32_t site) {
    const scan_line *line = context;
    const vec3s step = v3_sub(line->positions[site], line->at);
    return v3_length2(step) > line->least2 &&
           glm_pow2(v3_dot(step, line->direction)) < 0.4F * v3_length2(step);
}

static float line_radius(const ss_cloud *cloud, size_t point, float reach, const ss_pca *pca) {
    if (pca->eigenvalues[1] >= NARROW * pca->eigenvalues[2]) return 0;
    const vec3s direction = ss_pca_axis(pca, 2);
    const ss_kdtree *tree = &cloud->sites.tree;
    const scan_line line = {cloud->positions, cloud->positions[point], direction,
                            glm_pow2(0.25F * reach)};
    const uint32_t next =
        ss_kdtree_nearest(tree, line.at, glm_pow2(FURTHEST_LINE * reach), is_off_line, &line);
    const float gap = next == SS_NONE ? 0 : v3_distance(line.at, cloud->positions[next]);
    // A line that does not run on as far as that is a wire, which has curled round to itself.
    for (int way = -1; way <= 1 && gap > NEAREST_LINE * reach; way += 2) {
        const vec3s ahead = v3_madd(line.at, direction, (float)way * gap);
        if (ss_kdtree_nearest(tree, ahead, glm_pow2(0.4F * gap), NULL, NULL) != SS_NONE)
            return 0.6F * gap;
    }
    return 0;
}

static float search_radius(const ss_cloud *cloud, size_t point, ss_neighborhood *around) {
    ss_pca pca = ss_pca_of(around, NULL);
    const float radius = line_radius(cloud, point, around->reach, &pca);
    if (radius > 0 || ss_thickness(&pca) < THICK) return radius;
    // A noisy line is a tube.
    ss_search_neighbors(cloud, point, SS_MAX_AROUND / 2, around);
    pca = ss_pca_of(around, NULL);
    return glm_max(line_radius(cloud, point, 2 * around->reach, &pca),
                   clump_radius(around, WIDE_CLUMP_GAP));
}

// A site takes followers only from its own range, so that threads write to separate points.
typedef struct {
    size_t begin, site, end, count;
    bool follows[GRAIN];
} crowd;

static float take_follower(void *context, uint32_t other, float distance2, float reach2) {
    (void)distance2;
    crowd *own = context;
    if (other > own->site && other < own->end) {
        own->count += !own->follows[other - own->begin];
        own->follows[other - own->begin] = true;
    }
    return reach2;
}

static void take_followers(void *context, size_t begin, size_t end) {
    const ss_cloud *cloud = context;
    crowd own = {begin, begin, end, 0, {0}};
    memcpy(own.follows, cloud->follows + begin, end - begin);
    // Searches that fail, as in noise or on a wire, are tried less and less often.
    size_t sites = 0, pause = 0, next_try = begin;
    for (; own.site < end; own.site++) {
        sites += !cloud->follows[own.site];
        if (own.follows[own.site - begin]) continue;
        ss_neighborhood around;
        ss_gather_neighbors(cloud, own.site, &around);
        float radius = clump_radius(&around, CLUMP_GAP);
        if (radius == 0 && own.site >= next_try) {
            radius = search_radius(cloud, own.site, &around);
            pause = radius > 0 ? 0 : pause < LONGEST_PAUSE ? pause + 1 + pause / 4 : pause;
            next_try = own.site + pause / 2;
        }
        if (radius > 0)
            ss_kdtree_search(&cloud->sites.tree, cloud->positions[own.site], radius * radius,
                             take_follower, &own);
    }
    if (RAREST_CROWDS * own.count > sites) memcpy(cloud->follows + begin, own.follows, end - begin);
}

ss_status ss_cloud_thin_crowds(ss_job *job, ss_arena *arena, ss_cloud *cloud) {
    for (int round = 0; round < MAX_ROUNDS && cloud->site_count > 4 * cloud->k; round++) {
        SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, take_followers, cloud));
        size_t sites = 0;
        for (size_t point = 0; point < cloud->count; point++)
            sites += !cloud->follows[point];
        const size_t taken = cloud->site_count - sites;
        if (taken) SS_TRY(ss_cloud_connect(job, arena, cloud, cloud->k));
        if (RAREST_CROWDS * taken < sites) break;
    }
    return SS_OK;
}
