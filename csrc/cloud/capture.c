// Orders a capture's surfels, finds the cuts between blocks that are apart, and gathers the result.
#include "cloud/capture.h"

#include "base/parallel.h"

enum { GRAIN = 16384 };

// Of the surfels from `begin` to `end`. A far stray would drag a plain mean, so those beyond ten
// times the root mean square distance are left out, which can be 1% of the mass at most each round.
static vec3s center_of_gravity(const ss_structure *structure, const float *masses, size_t begin,
                               size_t end) {
    enum { MAX_ROUNDS = 8 };
    double center[3] = {0}, limit = INFINITY;
    for (int round = 0; round < MAX_ROUNDS && begin < end; round++) {
        double total = 0, moments[3] = {0}, spread = 0, farthest = 0;
        for (size_t surfel = begin; surfel < end; surfel++) {
            double offset[3], distance2 = 0;
            for (int axis = 0; axis < 3; axis++) {
                offset[axis] = structure->positions[surfel].raw[axis] - center[axis];
                distance2 += offset[axis] * offset[axis];
            }
            if (distance2 > limit) continue;
            const double mass = (masses ? masses[structure->sample_of[surfel]] : 1) + 1e-30;
            for (int axis = 0; axis < 3; axis++)
                moments[axis] += mass * offset[axis];
            total += mass, spread += mass * distance2;
            if (distance2 > farthest) farthest = distance2;
        }
        if (total == 0) break;
        double variance = spread / total;
        for (int axis = 0; axis < 3; axis++) {
            const double step = moments[axis] / total;
            center[axis] += step, variance -= step * step;
        }
        limit = 100 * variance;
        if (farthest <= limit) break;
    }
    return (vec3s){{(float)center[0], (float)center[1], (float)center[2]}};
}

ss_status ss_cloud_order(ss_job *job, ss_arena *arena, const ss_cloud *cloud, const float *masses,
                         ss_baked *baked) {
    const int32_t *labels = baked->blocks.labels;
    const size_t block_count = baked->blocks.count;
    ss_structure *structure = &baked->structure;
    *structure = (ss_structure){.count = cloud->count, .blocks = &baked->blocks};
    baked->count = cloud->count;
    SS_ALLOC(arena, structure->centers, block_count);
    SS_ALLOC(arena, structure->surfel_of, cloud->count);
    SS_ALLOC(arena, structure->positions, cloud->count);
    // `surfel_of` holds the keys until they are sorted.
    for (size_t point = 0; point < cloud->count; point++)
        structure->surfel_of[point] = (uint32_t)(labels[point] + 1);
    ss_buckets by_label;
    SS_TRY(ss_counting_sort(arena, structure->surfel_of, cloud->count, block_count + 1, &by_label));
    const uint32_t *starts = by_label.starts + 1;
    structure->sample_of = by_label.members;
    structure->soft_count = starts[0];
    for (size_t surfel = 0; surfel < cloud->count; surfel++) {
        const uint32_t point = structure->sample_of[surfel];
        structure->surfel_of[point] = (uint32_t)surfel;
        structure->positions[surfel] = cloud->positions[point];
    }
    for (size_t b = 0; b < block_count; b++)
        structure->centers[b] = center_of_gravity(structure, masses, starts[b], starts[b + 1]);
    return ss_job_poll(job);
}

ss_status ss_cloud_find_cuts(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                             const ss_cloud_input *input, const ss_transfer *transfer,
                             ss_baked *baked, ss_cuts *cuts) {
    *cuts = (ss_cuts){&baked->structure.apart, NULL, NULL};
    if (input->ties) SS_ALLOC(arena, cuts->ties, 2 * cloud->count);
    for (size_t k = 0; input->ties && k < 2 * cloud->count; k++)
        cuts->ties[k] = input->ties[2 * (size_t)cloud->sources[k / 2] + k % 2];
    if (!input->apart_count) return SS_OK;
    SS_TRY(ss_find_apart(job, arena, &baked->blocks, input->hardness.vertex_labels, input->apart,
                         input->apart_count, &baked->structure.apart));
    SS_ALLOC(arena, cuts->nearest_blocks, cloud->count);
    if (transfer->count) {
        for (size_t point = 0; point < cloud->count; point++)
            cuts->nearest_blocks[point] = transfer->inpainted_blocks[SS_INFLUENCES * point];
        return SS_OK;
    }
    float *distances;
    SS_ALLOC(arena, distances, cloud->count);
    for (size_t point = 0; point < cloud->count; point++) {
        cuts->nearest_blocks[point] = baked->blocks.labels[point];
        distances[point] = cuts->nearest_blocks[point] < 0 ? INFINITY : 0;
    }
    SS_TRY(ss_cloud_dijkstra(job, cloud, NULL, INFINITY, cuts->nearest_blocks, distances));
    ss_arena_release(arena, distances);
    return SS_OK;
}

typedef struct {
    const ss_cloud *cloud;
    const ss_cloud_input *input;
    const ss_baked *baked;
} gathering;

static void gather_surfels(void *context, size_t begin, size_t end) {
    const gathering *task = context;
    const ss_baked *baked = task->baked;
    const ss_rgb *colors = task->input->colors;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t point = baked->structure.sample_of[surfel],
                       row = task->cloud->sources[point];
        baked->sources[surfel] = row;
        baked->positions[surfel] = task->input->positions[row];
        baked->colors[surfel] =
            colors ? colors[row] : (ss_rgb){{SS_UNPAINTED, SS_UNPAINTED, SS_UNPAINTED}};
        baked->labels[surfel] = baked->blocks.labels[point];
    }
}

ss_status ss_cloud_finish(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                          const ss_cloud_input *input, ss_baked *baked) {
    baked->positions = baked->structure.positions;
    SS_ALLOC(arena, baked->sources, baked->count);
    SS_ALLOC(arena, baked->colors, baked->count);
    SS_ALLOC(arena, baked->labels, baked->count);
    SS_TRY(ss_parallel_job(job, baked->count, GRAIN, gather_surfels,
                           &(gathering){cloud, input, baked}));
    for (size_t b = 0; b < baked->blocks.count; b++)
        baked->structure.centers[b] = v3_scale(baked->structure.centers[b], (float)cloud->unit);
    return ss_job_enter(job, "done", 1);
}
