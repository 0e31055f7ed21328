// Finds the borders between labels on a cloud, and softens the points near them by geodesic
// distance.
#include "cloud/gaps.h"

#include "bake/apart.h"
#include "base/parallel.h"

enum { NEIGHBORS = 12, GRAIN = 8192 };

typedef struct {
    ss_cloud cloud;
    ss_apart apart;
    int32_t *nearest_blocks;
    uint32_t *across; // each point's nearest neighbour over a border, or SS_NONE
    float *steps;     // to that one
    float *distances;
} gap_finder;

static void look_across(void *context, size_t begin, size_t end) {
    const gap_finder *find = context;
    for (size_t point = begin; point < end; point++) {
        const uint32_t *row = ss_cloud_row(&find->cloud, point);
        const int32_t own = find->nearest_blocks[point];
        find->across[point] = SS_NONE;
        find->steps[point] = INFINITY;
        for (size_t k = 0; k < find->cloud.k && own >= 0; k++) {
            const int32_t other = find->nearest_blocks[row[k]];
            if (other == own || other < 0 || ss_are_apart(&find->apart, own, other)) continue;
            find->across[point] = row[k];
            find->steps[point] = ss_cloud_distances(&find->cloud, point)[k];
            break;
        }
    }
}

// A border runs halfway between the two points that are nearest across it.
static void measure_to_borders(const gap_finder *find) {
    for (size_t point = 0; point < find->cloud.count; point++)
        find->distances[point] = INFINITY;
    for (size_t point = 0; point < find->cloud.count; point++) {
        const uint32_t other = find->across[point];
        if (other == SS_NONE) continue;
        const float step = find->steps[point], half = glm_min(step, find->steps[other]) / 2;
        find->distances[point] = glm_min(find->distances[point], step - half);
        find->distances[other] = glm_min(find->distances[other], half);
    }
}

ss_status ss_cloud_gaps(ss_job *job, const ss_gaps_input *input, int32_t *labels) {
    SS_SCRATCH(scratch);
    gap_finder find;
    ss_cloud *cloud = &find.cloud;
    SS_TRY(ss_list_apart(scratch, input->apart, input->apart_count, &find.apart));
    SS_TRY(ss_cloud_open(job, scratch, input->positions, NULL, input->count, cloud));
    SS_TRY(ss_cloud_connect(job, scratch, cloud, NEIGHBORS));
    SS_TRY(ss_cloud_thin_crowds(job, scratch, cloud));
    SS_ALLOC(scratch, find.nearest_blocks, cloud->count);
    SS_ALLOC(scratch, find.across, cloud->count);
    SS_ALLOC(scratch, find.steps, cloud->count);
    SS_ALLOC(scratch, find.distances, cloud->count);
    const float reach = (float)fmin(input->width / 2 / cloud->unit, 1e30);
    for (size_t point = 0; point < cloud->count; point++) {
        find.nearest_blocks[point] = labels[cloud->sources[point]];
        find.distances[point] = find.nearest_blocks[point] < 0 ? INFINITY : 0;
    }
    SS_TRY(ss_cloud_dijkstra(job, cloud, NULL, reach, find.nearest_blocks, find.distances));
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, look_across, &find));
    measure_to_borders(&find);
    SS_TRY(ss_cloud_dijkstra(job, cloud, find.nearest_blocks, reach, find.nearest_blocks,
                             find.distances));
    for (size_t point = 0; point < cloud->count; point++)
        if (find.distances[point] < reach) labels[cloud->sources[point]] = SS_SOFT;
    return SS_OK;
}
