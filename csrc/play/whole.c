#include "play/cpu.h"

#include <string.h>

enum { ROWS_PER_COPY = 8192 };

typedef struct {
    const ss_plan *plan;
    const ss_pose *pose;
    const ss_surfel_arrays *front, *out;
    size_t front_count, copies;
} whole_frame;

static void copy_rows(const whole_frame *frame, size_t first) {
    const size_t left = frame->front_count - first;
    const size_t count = left < ROWS_PER_COPY ? left : ROWS_PER_COPY;
    const ss_surfel_arrays *from = frame->front, *to = frame->out;
    memcpy(to->positions + 3 * first, from->positions + 3 * first, count * sizeof(vec3s));
    memcpy(to->normals + 3 * first, from->normals + 3 * first, count * sizeof(vec3s));
    memcpy(to->radii + first, from->radii + first, count * sizeof(float));
    memcpy(to->colors + 3 * first, from->colors + 3 * first, 3 * count);
}

static void write_pieces(void *context, size_t begin, size_t end) {
    const whole_frame *frame = context;
    const ss_model *model = &frame->plan->model;
    for (size_t piece = begin; piece < end; piece++) {
        if (piece < frame->copies) {
            copy_rows(frame, piece * ROWS_PER_COPY);
            continue;
        }
        const uint32_t *run = &frame->plan->hard_runs[piece - frame->copies];
        ss_kernels_in_use()->write_rigid(
            &(ss_rigid_run){frame->plan, frame->pose, model->block[run[0]], run[0], run[1] - run[0],
                            frame->front_count + run[0] - model->soft_count, 1},
            frame->out);
    }
}

void ss_write_whole(const ss_plan *plan, const ss_pose *pose, const ss_surfel_arrays *front,
                    size_t front_count, const ss_surfel_arrays *out) {
    const size_t copies = ss_range_count(front_count, ROWS_PER_COPY);
    ss_parallel_for(copies + plan->hard_run_count, 1, write_pieces,
                    &(whole_frame){plan, pose, front, out, front_count, copies});
}
