#include "play/cpu.h"

typedef struct {
    const ss_plan *plan;
    const ss_pose *pose;
    const ss_surfel_arrays *out;
    size_t new_count;
} hard_move;

static void write_runs(void *context, size_t begin, size_t end) {
    const hard_move *move = context;
    const ss_plan *plan = move->plan;
    for (const uint32_t *run = plan->hard_runs + begin; run < plan->hard_runs + end; run++)
        ss_kernels_in_use()->write_rigid(
            &(ss_rigid_run){plan, move->pose, plan->model.block[run[0]], run[0], run[1] - run[0],
                            run[0] + move->new_count, 1},
            move->out);
}

void ss_write_hard(const ss_plan *plan, const ss_pose *pose, size_t new_count,
                   const ss_surfel_arrays *out) {
    ss_parallel_for(plan->hard_run_count, 1, write_runs, &(hard_move){plan, pose, out, new_count});
}
