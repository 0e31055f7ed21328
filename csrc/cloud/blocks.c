// Gives a capture its blocks: by the segmentation that meshes use too, or by weight transfer from a
// cage.
#include "cloud/capture.h"

#include "base/parallel.h"

enum { GRAIN = 8192 };

typedef struct {
    const ss_cloud *cloud;
    ss_hardness hardness;
    int *ranges; // for each point: how far the colours beside it are from its own
} reading;

static void read_points(void *context, size_t begin, size_t end) {
    const reading *task = context;
    const ss_hardness *hardness = &task->hardness;
    for (size_t point = begin; point < end; point++) {
        const size_t row = task->cloud->sources[point];
        if (hardness->given)
            hardness->given[point] = hardness->map->vertex_labels[row];
        else
            hardness->paint[point].color = ss_paint_color(hardness->map->vertex_colors + 4 * row);
    }
}

static void measure_ranges(void *context, size_t begin, size_t end) {
    const reading *task = context;
    const ss_paint *paint = task->hardness.paint;
    for (size_t point = begin; point < end; point++) {
        uint32_t adjacent[SS_MAX_ADJACENT];
        for (int k = ss_adjacent(&task->hardness.graph, (uint32_t)point, adjacent); k-- > 0;) {
            const int range = ss_rgb_distance(paint[point].color, paint[adjacent[k]].color);
            if (range > task->ranges[point]) task->ranges[point] = range;
        }
    }
}

static void classify_points(void *context, size_t begin, size_t end) {
    const reading *task = context;
    for (size_t point = begin; point < end; point++) {
        const uint32_t *row = ss_cloud_row(task->cloud, point);
        int near = task->ranges[point], far = near;
        for (size_t k = 0; k < task->cloud->k; k++)
            far |= task->ranges[row[k]];
        // Points have no UV seams, so all white is deliberate.
        const bool white = ss_label_at(&task->hardness, point) == SS_SOFT;
        task->hardness.paint[point].flags =
            (uint8_t)((near <= SS_SMOOTH_STEP ? SS_SMOOTH : 0) | (near ? 0 : SS_SOLID) |
                      (far ? 0 : SS_PLATEAU) | (white ? SS_HAIRLINE : 0));
    }
}

static ss_status read_paint(ss_job *job, ss_arena *scratch, reading *task) {
    const size_t count = task->cloud->count;
    if (task->hardness.map->vertex_labels) {
        SS_ALLOC(scratch, task->hardness.given, count);
        return ss_parallel_job(job, count, GRAIN, read_points, task);
    }
    SS_ALLOC(scratch, task->hardness.paint, count);
    SS_ALLOC(scratch, task->ranges, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, read_points, task));
    SS_TRY(ss_parallel_job(job, count, GRAIN, measure_ranges, task));
    return ss_parallel_job(job, count, GRAIN, classify_points, task);
}

static ss_status transfer_from_cage(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                                    const ss_cloud_input *input, const vec3s *normals,
                                    ss_transfer *transfer) {
    if (!input->weighted.vertices)
        return SS_FAIL(job, SS_BAD_INPUT, "points need a cage to take their weights from");
    SS_SCRATCH(scratch);
    vec3s *points;
    SS_ALLOC(scratch, points, cloud->count);
    for (size_t point = 0; point < cloud->count; point++)
        points[point] = input->positions[cloud->sources[point]];
    ss_transfer_target target = {ss_graph_of_cloud(cloud), cloud->unit, points, normals, {0}};
    SS_TRY(ss_list_apart(scratch, input->apart, input->apart_count, &target.apart));
    return ss_transfer_to_points(job, arena, &input->weighted, &target, transfer);
}

ss_status ss_cloud_find_blocks(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                               const ss_cloud_input *input, const vec3s *normals,
                               ss_transfer *transfer, ss_blocks *blocks) {
    if (input->weighted.block_count) {
        SS_TRY(transfer_from_cage(job, arena, cloud, input, normals, transfer));
        return ss_blocks_from_transfer(job, arena, &input->weighted, transfer, blocks);
    }
    if (!input->hardness.vertex_labels && !input->hardness.vertex_colors)
        return ss_leave_soft(arena, cloud->count, blocks);
    reading task = {cloud, {.graph = ss_graph_of_cloud(cloud), .map = &input->hardness}, NULL};
    SS_SCRATCH(scratch);
    SS_TRY(read_paint(job, scratch, &task));
    return ss_find_blocks(job, arena, &task.hardness, input->most_blocks, blocks);
}
