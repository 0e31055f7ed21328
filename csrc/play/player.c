#include "play/player.h"

#include "play/controls.h"
#include "play/elastic.h"
#include "play/warp_discs.h"

ss_status ss_player_reserve(ss_player *player) {
    SS_ALLOC(&player->arena, player->pose.motions, player->plan->motion_count);
    SS_ALLOC(&player->arena, player->pose.placements, player->plan->motion_count);
    return SS_OK;
}

ss_status ss_player_open(ss_job *job, const ss_model *model, ss_stage_fn *backend,
                         ss_player *player) {
    *player = (ss_player){0};
    ss_plan *plan;
    SS_ALLOC(&player->arena, plan, 1);
    player->plan = plan;
    SS_TRY(ss_plan_build(job, &player->arena, model, plan));
    SS_TRY(ss_player_reserve(player));
    SS_TRY(ss_open_disc_warp(job, player));
    SS_TRY(backend(job, player));
    ss_plan_trim(&player->arena, plan);
    return SS_OK;
}

void ss_player_close(ss_player *player) {
    if (player->backend && player->backend->close) player->backend->close(player->state);
    ss_arena_free(&player->arena);
    *player = (ss_player){0};
}

static ss_status move_blocks(ss_job *job, ss_player *player) {
    return ss_split_transforms(job, player->plan, player->given.transforms, &player->pose);
}

static ss_status warp_surface(ss_job *job, ss_player *player) {
    ss_warper *warper = &player->warper;
    if (!warper->plan) return SS_OK;
    SS_TRY(ss_warp_controls(job, warper, player->given));
    player->pose.warper = warper->is_active ? warper : NULL;
    // The first pose that warps nothing undoes what the last one wrote.
    return warper->is_active || warper->was_active ? player->backend->warp_nodes(job, player)
                                                   : SS_OK;
}

static ss_status move_cage(ss_job *job, ss_player *player) {
    (void)job;
    if (player->plan->caged) ss_pose_cage(player->plan, &player->pose);
    return SS_OK;
}

static ss_status move_modes(ss_job *job, ss_player *player) {
    (void)job;
    ss_pose_modes(player->plan, &player->pose);
    return SS_OK;
}

static ss_status move_nodes(ss_job *job, ss_player *player) {
    return player->backend->move_nodes(job, player);
}

// Each reads what those before it wrote. A stage that a model has no record for does nothing.
static ss_stage_fn *const stages[] = {move_blocks, warp_surface, move_cage, move_modes, move_nodes};

static ss_status run_stages(ss_job *job, ss_player *player, ss_pose pose, ss_node_set set) {
    player->given = pose;
    player->set = set;
    for (size_t stage = 0; stage < sizeof stages / sizeof *stages; stage++)
        SS_TRY(stages[stage](job, player));
    return SS_OK;
}

// The count falls with the coarsening, or with its square where gaps are stretched both ways.
static ss_status fit_budget(ss_job *job, ss_player *player, size_t budget) {
    player->coarsening = 1;
    while (player->coarsening < 1e15F) {
        SS_TRY(player->backend->count_new(job, player));
        if (player->new_count <= budget) return SS_OK;
        const double excess = (double)player->new_count / ((double)budget + 1);
        player->coarsening *= (float)fmin(fmax(sqrt(excess), 1.1), 2);
        SS_TRY(ss_job_poll(job));
    }
    return SS_FAIL(job, SS_BAD_INPUT,
                   "the model is damaged: its gaps cannot be filled; bake it again");
}

ss_status ss_player_lay_out(ss_job *job, ss_player *player, const ss_frame_request *request) {
    player->ready = player->is_guessing = false;
    if (request->budget > SS_MAX_BUDGET)
        return SS_FAIL(job, SS_PAST_LIMIT, "budget is past the limit of %d new surfels",
                       SS_MAX_BUDGET);
    player->room = request->room;
    SS_TRY(run_stages(job, player, request->pose, SS_FRAME));
    SS_TRY(fit_budget(job, player, request->budget));
    if (request->moved.transforms) SS_TRY(run_stages(job, player, request->moved, SS_MOVED));
    player->ready = true;
    return SS_OK;
}

ss_status ss_player_write(ss_job *job, ss_player *player, ss_rows rows, const ss_output *out) {
    if (!player->ready) return SS_FAIL(job, SS_BAD_INPUT, "no frame is laid out");
    if (rows & SS_SOFT_ROWS) SS_TRY(player->backend->write_soft(job, player, out));
    return rows & SS_HARD_ROWS ? player->backend->write_hard(job, player, out) : SS_OK;
}

ss_status ss_player_write_resident(ss_job *job, ss_player *player, void *resident) {
    if (!player->ready || !player->backend->write_resident)
        return SS_FAIL(job, SS_BAD_INPUT, "no frame is laid out on the GPU");
    return player->backend->write_resident(job, player, resident);
}

ss_status ss_player_guess_resident(ss_job *job, ss_player *player, ss_pose pose, size_t guess,
                                   void *resident) {
    if (!player->backend->write_resident || guess > SS_MAX_BUDGET)
        return SS_FAIL(job, SS_BAD_INPUT, "only the GPU guesses a count, and within the budget");
    player->ready = false;
    player->is_guessing = true;
    player->coarsening = 1;
    player->new_count = guess;
    SS_TRY(run_stages(job, player, pose, SS_FRAME));
    SS_TRY(player->backend->count_new(job, player));
    return player->backend->write_resident(job, player, resident);
}
