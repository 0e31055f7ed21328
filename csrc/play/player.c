#include "play/player.h"

#include "play/controls.h"

ss_status ss_player_open(ss_job *job, const ss_model *model, ss_backend_fn *backend,
                         ss_player *player) {
    *player = (ss_player){0};
    SS_TRY(ss_plan_build(job, &player->arena, model, &player->plan));
    SS_ALLOC(&player->arena, player->pose.motions, model->block_count);
    SS_ALLOC(&player->arena, player->pose.placements, model->block_count);
    SS_TRY(backend(job, &player->arena, &player->plan, &player->backend));
    ss_plan_trim(&player->arena, &player->plan);
    return SS_OK;
}

void ss_player_close(ss_player *player) {
    if (player->backend.close) player->backend.close(player->backend.state);
    ss_arena_free(&player->arena);
    *player = (ss_player){0};
}

static ss_status move_nodes(ss_job *job, ss_player *player, const ss_transform *transforms,
                            ss_node_set set) {
    SS_TRY(ss_split_transforms(job, &player->plan, transforms, &player->pose));
    if (player->plan.caged) ss_pose_cage(&player->plan, &player->pose);
    return player->backend.move_nodes(job, player->backend.state, &player->pose, set);
}

// The count falls with the coarsening, or with its square where gaps are stretched both ways.
static ss_status fit_budget(ss_job *job, ss_player *player, size_t budget) {
    player->coarsening = 1;
    while (player->coarsening < 1e15F) {
        uint64_t count;
        SS_TRY(player->backend.count_new(job, player->backend.state, player->coarsening, &count));
        player->new_count = (size_t)count;
        if (count <= budget) return SS_OK;
        player->coarsening *= (float)fmin(fmax(sqrt((double)count / ((double)budget + 1)), 1.1), 2);
        SS_TRY(ss_job_poll(job));
    }
    return SS_FAIL(job, SS_BAD_INPUT,
                   "the model is damaged: its gaps cannot be filled; bake it again");
}

ss_status ss_player_lay_out(ss_job *job, ss_player *player, const ss_transform *transforms,
                            const ss_transform *moved, size_t budget) {
    player->ready = false;
    if (budget > SS_MAX_BUDGET)
        return SS_FAIL(job, SS_PAST_LIMIT, "budget is past the limit of %d new surfels",
                       SS_MAX_BUDGET);
    SS_TRY(move_nodes(job, player, transforms, SS_FRAME));
    SS_TRY(fit_budget(job, player, budget));
    if (moved) SS_TRY(move_nodes(job, player, moved, SS_MOVED));
    player->ready = true;
    return SS_OK;
}

ss_status ss_player_write(ss_job *job, ss_player *player, const ss_surfel_arrays *out) {
    if (!player->ready) return SS_FAIL(job, SS_BAD_INPUT, "no frame is laid out");
    return player->backend.write(job, player->backend.state, out);
}

ss_status ss_player_write_whole(ss_job *job, ss_player *player, const ss_surfel_arrays *out) {
    SS_TRY(ss_player_write(job, player, out));
    ss_write_hard(&player->plan, &player->pose, player->new_count, out);
    return SS_OK;
}
