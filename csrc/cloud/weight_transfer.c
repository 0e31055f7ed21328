// Seats a capture on a cage, which then gives its blocks and weights.
#include "cloud/capture.h"

ss_status ss_cloud_transfer(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                            const ss_cloud_input *input, const vec3s *normals,
                            ss_transfer *transfer, ss_blocks *blocks) {
    if (!input->weighted.vertices)
        return SS_FAIL(job, SS_BAD_INPUT, "points need a cage to take their weights from");
    ss_transfer_target target = {ss_graph_of_cloud(cloud), cloud->unit, normals, {0}};
    SS_TRY(ss_list_apart(arena, input->apart, input->apart_count, &target.apart));
    vec3s *points;
    SS_ALLOC(arena, points, cloud->count);
    for (size_t point = 0; point < cloud->count; point++)
        points[point] = input->positions[cloud->sources[point]];
    SS_TRY(ss_transfer_to_points(job, arena, &input->weighted, points, cloud->count, transfer));
    ss_arena_release(arena, points);
    SS_TRY(ss_inpaint_transfer(job, arena, &input->weighted, &target, transfer));
    return ss_blocks_from_transfer(job, arena, &input->weighted, transfer, blocks);
}
