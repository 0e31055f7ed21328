#include "gaussians/kernels.h"

#include "base/cpu.h"

#include <string.h>

enum { TILES_PER_RANGE = 4 };

const ss_gaussian_kernels *ss_gaussian_kernels_in_use(void) {
    return ss_use_simd() ? &ss_simd_gaussian_kernels : &ss_scalar_gaussian_kernels;
}

ss_status ss_player_open_gaussians(ss_job *job, const ss_gaussian_model *model,
                                   ss_stage_fn *open_backend, ss_player *player) {
    *player = (ss_player){0};
    ss_gaussian_state *state;
    SS_ALLOC(&player->arena, state, 1);
    player->state = state;
    player->plan = &state->plan.blocks;
    SS_TRY(ss_gaussian_plan_build(job, &player->arena, model, &state->plan));
    SS_TRY(ss_player_reserve(player));
    SS_TRY(ss_open_gaussian_warp(job, player));
    return open_backend(job, player);
}

ss_gaussian_state *ss_gaussian_step(ss_player *player, ss_output out) {
    ss_gaussian_state *state = player->state;
    state->pose = player->pose;
    state->coarsening = player->coarsening;
    state->carrying = player->set == SS_MOVED;
    state->out = out;
    return state;
}

ss_status ss_carry_gaussians(ss_job *job, ss_player *player) {
    return player->set == SS_MOVED ? player->backend->count_new(job, player) : SS_OK;
}

uint32_t ss_still_block(const ss_gaussian_state *state, size_t tile) {
    const ss_gaussian_plan *plan = &state->plan;
    if (ss_is_warped(&state->pose, tile)) return SS_NONE;
    const size_t first = plan->tiles[tile].first_block, end = plan->tiles[tile + 1].first_block;
    const uint32_t *blocks = plan->tile_blocks + first;
    return ss_move_as_one(&plan->blocks, &state->pose, blocks, end - first) ? blocks[0] : SS_NONE;
}

void ss_write_still_gaussians(ss_gaussian_state *state) {
    ss_parallel_for(state->plan.soft_tiles, TILES_PER_RANGE,
                    ss_gaussian_kernels_in_use()->write_still, state);
}

static ss_output from_row(const ss_output *out, size_t row) {
    const ss_surfel_arrays *discs = &out->discs;
    return (ss_output){.discs = {discs->positions + 3 * row, discs->normals + 3 * row,
                                 discs->radii + row, discs->colors + 3 * row},
                       .scales = out->scales + 3 * row,
                       .rotations = out->rotations + 4 * row,
                       .opacity = out->opacity + row,
                       .source = out->source + row,
                       .turns = out->turns + 4 * row};
}

ss_status ss_write_hard_gaussians(ss_job *job, ss_player *player, const ss_output *out) {
    (void)job;
    const ss_plan *plan = player->plan;
    for (size_t block = 0; block < plan->model.block_count; block++) {
        const ss_float4 turn = ss_turn_of(&player->pose.motions[block]);
        memcpy(out->block_turns + 4 * block, &turn, sizeof turn);
    }
    ss_output hard = from_row(out, plan->model.soft_count + player->new_count);
    hard.source = NULL;
    hard.turns = NULL;
    ss_parallel_for(plan->hard_run_count, 1, ss_gaussian_kernels_in_use()->write_hard,
                    ss_gaussian_step(player, hard));
    return SS_OK;
}

static ss_status bend(ss_job *job, ss_player *player) {
    ss_gaussian_state *state = ss_gaussian_step(player, player->room);
    const ss_gaussian_plan *plan = &state->plan;
    if (plan->soft_tiles && !state->out.scales)
        return SS_FAIL(job, SS_BAD_INPUT, "the CPU needs room for the soft Gaussians");
    ss_parallel_for(state->carrying ? plan->soft_tiles : plan->tile_count, TILES_PER_RANGE,
                    ss_gaussian_kernels_in_use()->bend, state);
    if (!state->carrying) player->new_count = ss_running_sum(state->first_new, plan->tile_count);
    return SS_OK;
}

static ss_status write_new(ss_job *job, ss_player *player, const ss_output *out) {
    (void)job;
    ss_gaussian_state *state =
        ss_gaussian_step(player, from_row(out, player->plan->model.soft_count));
    ss_parallel_for(state->plan.tile_count, TILES_PER_RANGE,
                    ss_gaussian_kernels_in_use()->write_new, state);
    return SS_OK;
}

static const ss_backend backend = {.warp_nodes = ss_warp_gaussians,
                                   .move_nodes = ss_carry_gaussians,
                                   .count_new = bend,
                                   .write_soft = write_new,
                                   .write_hard = ss_write_hard_gaussians};

ss_status ss_cpu_gaussian_backend(ss_job *job, ss_player *player) {
    (void)job;
    ss_gaussian_state *state = player->state;
    const ss_gaussian_plan *plan = &state->plan;
    SS_ALLOC(&player->arena, state->splitting, plan->packet_count);
    SS_ALLOC(&player->arena, state->splits, plan->packet_count);
    SS_ALLOC(&player->arena, state->spines, plan->starts[plan->packet_count]);
    SS_ALLOC(&player->arena, state->first_new, plan->tile_count + 1);
    player->backend = &backend;
    return SS_OK;
}
