// Hard discs move by their block's matrix and nothing else.
#include "play/cpu.h"

typedef struct {
    const ss_player *player;
    const ss_surfel_arrays *out;
} hard_move;

static void write_runs(void *context, size_t begin, size_t end) {
    const hard_move *move = context;
    const ss_player *player = move->player;
    const ss_plan *plan = player->plan;
    for (const uint32_t *run = plan->hard_runs + begin; run < plan->hard_runs + end; run++)
        ss_kernels_in_use()->write_rigid(
            &(ss_rigid_run){plan, &player->pose, plan->model.block[run[0]], run[0], run[1] - run[0],
                            run[0] + player->new_count, 1},
            move->out);
}

ss_status ss_write_hard_discs(ss_job *job, ss_player *player, const ss_output *out) {
    (void)job;
    ss_parallel_for(player->plan->hard_run_count, 1, write_runs, &(hard_move){player, &out->discs});
    return SS_OK;
}
