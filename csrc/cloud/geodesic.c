// Dijkstra's algorithm over a cloud's k-nearest-neighbour graph, made symmetric.
#include "cloud/cloud.h"

#include "base/heap.h"
#include "base/parallel.h"

enum { POINTS_PER_POLL = 1 << 16 };

typedef struct {
    const ss_cloud *cloud;
    const int32_t *within;
    float limit;
    int32_t *labels;
    float *distances;
    // For each point, those that have it as a neighbour and may not be among its own.
    size_t *first_incoming;
    uint32_t *incoming;
    ss_heap heap;
} search;

static inline void relax(search *paths, uint32_t from, uint32_t to, float step) {
    const float distance = paths->distances[from] + step;
    if (!(distance < paths->distances[to] && distance <= paths->limit)) return;
    if (paths->within && paths->within[from] != paths->within[to]) return;
    paths->distances[to] = distance;
    paths->labels[to] = paths->labels[from];
    ss_heap_push(&paths->heap, to, distance);
}

static void relax_from(search *paths, uint32_t point) {
    const ss_cloud *cloud = paths->cloud;
    const uint32_t *row = ss_cloud_row(cloud, point);
    const float *steps = ss_cloud_distances(cloud, point);
    for (size_t k = 0; k < cloud->k; k++)
        relax(paths, point, row[k], steps[k]);
    for (size_t i = paths->first_incoming[point]; i < paths->first_incoming[point + 1]; i++)
        relax(paths, point, paths->incoming[i],
              v3_distance(cloud->positions[point], cloud->positions[paths->incoming[i]]));
}

// Counts them while `incoming` is NULL.
static void list_incoming(const search *paths, const float *reaches) {
    const ss_cloud *cloud = paths->cloud;
    for (uint32_t point = 0; point < cloud->count; point++) {
        if (paths->distances[point] == 0) continue;
        const uint32_t *row = ss_cloud_row(cloud, point);
        const float *steps = ss_cloud_distances(cloud, point);
        for (size_t k = 0; k < cloud->k; k++) {
            if (steps[k] < reaches[row[k]] && !cloud->follows[point]) continue;
            if (paths->incoming)
                paths->incoming[paths->first_incoming[row[k] + 1]++] = point;
            else
                paths->first_incoming[row[k] + 2]++;
        }
    }
}

ss_status ss_cloud_dijkstra(ss_job *job, const ss_cloud *cloud, const int32_t *within, float limit,
                            int32_t *labels, float *distances) {
    search paths = {cloud, within, limit, labels, distances, NULL, NULL, {0}};
    SS_SCRATCH(scratch);
    const size_t count = cloud->count;
    float *reaches;
    SS_ALLOC(scratch, reaches, count);
    SS_ALLOC(scratch, paths.first_incoming, count + 2);
    SS_TRY(ss_heap_new(scratch, count, &paths.heap));
    for (size_t point = 0; point < count; point++)
        reaches[point] = ss_cloud_reach(cloud, point);
    list_incoming(&paths, reaches);
    SS_ALLOC(scratch, paths.incoming, ss_running_sum(paths.first_incoming, count + 1));
    SS_TRY(ss_job_poll(job));
    list_incoming(&paths, reaches);
    for (uint32_t point = 0; point < count; point++)
        if (distances[point] < INFINITY && !paths.heap.slots[point]) relax_from(&paths, point);
    for (size_t turn = 0; paths.heap.size; turn++) {
        if (turn % POINTS_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        relax_from(&paths, ss_heap_pop(&paths.heap));
    }
    return SS_OK;
}
