// A capture's points and their k-nearest-neighbour graph. All work on a capture starts here.
#pragma once

#include "bake/sample_graph.h"
#include "geometry/knn.h"

// Points are numbered anew, so that neighbours in space are neighbours in memory.
//
// A point is a site or a follower. Only sites are anyone's neighbours; a follower, such as a
// duplicate, goes with the sites around it.
typedef struct {
    size_t count;
    uint32_t *sources;  // each point's row in the input
    double unit;        // a power of two near the usual distance between neighbours
    vec3s *positions;   // in units
    bool *follows;      // for each point: it is a follower
    bool *is_duplicate; // the followers that coincide with a site, or nearly
    size_t site_count;
    ss_knn_index sites; // its ids are the points

    // A row of `k` for each point: its nearest sites, nearest first, and their distances in units.
    // So a site's row starts with itself. `k` is what was asked for, or site_count if that is less.
    size_t k;
    uint32_t *neighbors;
    float *distances;
} ss_cloud;

// Takes the `count` positions that `rows` names, or with NULL the first ones. Duplicates and
// near-duplicates become followers.
ss_status ss_cloud_open(ss_job *job, ss_arena *arena, const vec3s *positions, const uint32_t *rows,
                        size_t count, ss_cloud *cloud);

// Fills the tree and the rows. Call it again, with no larger `k`, once more points follow.
ss_status ss_cloud_connect(ss_job *job, ss_arena *arena, ss_cloud *cloud, size_t k);

// Makes followers of most points where they crowd along scan lines or in clumps, and connects the
// cloud again.
ss_status ss_cloud_thin_crowds(ss_job *job, ss_arena *arena, ss_cloud *cloud);

// Shortest paths over the graph, up to `limit`, from the points whose distance is finite. Each
// point that is reached takes its source's label. With `within`, paths stay among points of one
// such value.
ss_status ss_cloud_dijkstra(ss_job *job, const ss_cloud *cloud, const int32_t *within, float limit,
                            int32_t *labels, float *distances);

static inline const uint32_t *ss_cloud_row(const ss_cloud *cloud, size_t point) {
    return cloud->neighbors + point * cloud->k;
}

static inline const float *ss_cloud_distances(const ss_cloud *cloud, size_t point) {
    return cloud->distances + point * cloud->k;
}

// The distance to a point's furthest neighbour, in units.
static inline float ss_cloud_reach(const ss_cloud *cloud, size_t point) {
    return ss_cloud_distances(cloud, point)[cloud->k - 1];
}

static inline ss_sample_graph ss_graph_of_cloud(const ss_cloud *cloud) {
    return (ss_sample_graph){cloud->count, cloud->positions, NULL, cloud->neighbors, cloud->k};
}

// Estimates a quantile of one value for each point, from up to 1024 that are not ignored. Zeros are
// left out, and with no others the result is zero. `share` is under 1.
float ss_rough_quantile(const bool *is_ignored, size_t count, const float *values, size_t stride,
                        float share);

// Ignores duplicates, however many they are.
static inline float ss_cloud_median(const ss_cloud *cloud, const float *values, size_t stride) {
    return ss_rough_quantile(cloud->is_duplicate, cloud->count, values, stride, 0.5F);
}

static inline float ss_usual_reach(const ss_cloud *cloud) {
    return ss_cloud_median(cloud, cloud->distances + cloud->k - 1, cloud->k);
}
