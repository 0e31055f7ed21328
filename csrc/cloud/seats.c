// Seats a capture on a cage, which then gives its blocks and weights.
#include "cloud/front.h"

ss_status ss_cloud_seat(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                        const ss_cloud_input *input, const vec3s *normals, ss_seats *seats,
                        ss_blocks *blocks) {
    if (!input->seating.vertices)
        return SS_FAIL(job, SS_BAD_INPUT, "points need a cage to take their weights from");
    ss_standoff model = {ss_cloud_ground(cloud), cloud->unit, normals, {0}};
    SS_TRY(ss_list_apart(arena, input->apart, input->apart_count, &model.apart));
    vec3s *points;
    SS_ALLOC(arena, points, cloud->count);
    for (size_t point = 0; point < cloud->count; point++)
        points[point] = input->positions[cloud->sources[point]];
    SS_TRY(ss_seat_points(job, arena, &input->seating, points, cloud->count, seats));
    ss_arena_release(arena, points);
    SS_TRY(ss_mend_seats(job, arena, &input->seating, &model, seats));
    return ss_label_seats(job, arena, &input->seating, seats, blocks);
}
