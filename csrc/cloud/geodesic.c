// Dijkstra's method over a cloud's neighbours.
#include "cloud/cloud.h"

#include <string.h>

enum { POINTS_PER_POLL = 1 << 16 };

typedef struct {
    const ss_cloud *cloud;
    const int32_t *within;
    float limit;
    int32_t *owners;
    float *distances;
    // For each point, those that have it as a neighbour and may not be among its own.
    size_t *first_incoming;
    uint32_t *incoming;
    // A binary heap from index 1: the bits of a distance above a point.
    uint64_t *heap;
    uint32_t *places; // of each point in the heap, or zero
    size_t size;
} search;

static void put(search *paths, size_t place, uint64_t entry) {
    paths->heap[place] = entry;
    paths->places[(uint32_t)entry] = (uint32_t)place;
}

static void rise(search *paths, size_t place, uint64_t entry) {
    for (; place > 1 && paths->heap[place / 2] > entry; place /= 2)
        put(paths, place, paths->heap[place / 2]);
    put(paths, place, entry);
}

static uint32_t take_nearest(search *paths) {
    const uint32_t nearest = (uint32_t)paths->heap[1];
    const uint64_t last = paths->heap[paths->size--];
    size_t place = 1;
    for (size_t child = 2; child <= paths->size; place = child, child *= 2) {
        child += paths->heap[child + 1] < paths->heap[child] && child < paths->size;
        put(paths, place, paths->heap[child]);
    }
    if (paths->size) rise(paths, place, last);
    paths->places[nearest] = 0;
    return nearest;
}

static inline void relax(search *paths, uint32_t from, uint32_t to, float step) {
    const float distance = paths->distances[from] + step;
    if (!(distance < paths->distances[to] && distance <= paths->limit)) return;
    if (paths->within && paths->within[from] != paths->within[to]) return;
    paths->distances[to] = distance;
    paths->owners[to] = paths->owners[from];
    uint32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    rise(paths, paths->places[to] ? paths->places[to] : ++paths->size, (uint64_t)bits << 32 | to);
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

// Counts them while `admirers` is NULL.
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
                            int32_t *owners, float *distances) {
    search paths = {.cloud = cloud, .within = within, .limit = limit};
    paths.owners = owners;
    paths.distances = distances;
    SS_SCRATCH(scratch);
    const size_t count = paths.cloud->count;
    float *reaches;
    SS_ALLOC(scratch, reaches, count);
    SS_ALLOC(scratch, paths.first_incoming, count + 2);
    SS_ALLOC(scratch, paths.heap, count + 2);
    SS_ALLOC(scratch, paths.places, count);
    for (size_t point = 0; point < count; point++)
        reaches[point] = ss_cloud_reach(paths.cloud, point);
    list_incoming(&paths, reaches);
    for (size_t point = 0; point < count; point++)
        paths.first_incoming[point + 2] += paths.first_incoming[point + 1];
    SS_ALLOC(scratch, paths.incoming, paths.first_incoming[count + 1]);
    SS_TRY(ss_job_poll(job));
    list_incoming(&paths, reaches);
    for (uint32_t point = 0; point < count; point++)
        if (paths.distances[point] < INFINITY && !paths.places[point]) relax_from(&paths, point);
    for (size_t turn = 0; paths.size; turn++) {
        if (turn % POINTS_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        relax_from(&paths, take_nearest(&paths));
    }
    return SS_OK;
}
