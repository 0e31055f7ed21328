#include "gaussians/kernels.h"

#include "base/cpu.h"
#include "play/player.h"

#include <string.h>

enum { TILES_PER_RANGE = 4 };

const ss_gaussian_kernels *ss_gaussian_kernels_in_use(void) {
    return ss_use_simd() ? &ss_simd_gaussian_kernels : &ss_scalar_gaussian_kernels;
}

uint32_t ss_still_block(const ss_gaussian_player *player, size_t tile) {
    const ss_gaussian_plan *plan = &player->plan;
    const size_t first = plan->tiles[tile].first_block, end = plan->tiles[tile + 1].first_block;
    const uint32_t *blocks = plan->tile_blocks + first;
    return ss_move_as_one(&plan->blocks, &player->pose, blocks, end - first) ? blocks[0] : SS_NONE;
}

static ss_status bend_on_cpu(ss_job *job, ss_gaussian_player *player) {
    const ss_gaussian_plan *plan = &player->plan;
    if (plan->soft_tiles && !player->out.scales)
        return SS_FAIL(job, SS_BAD_INPUT, "the CPU needs room for the soft Gaussians");
    ss_parallel_for(player->carrying ? plan->soft_tiles : plan->tile_count, TILES_PER_RANGE,
                    ss_gaussian_kernels_in_use()->bend, player);
    if (!player->carrying) player->new_count = ss_running_sum(player->first_new, plan->tile_count);
    return SS_OK;
}

ss_status ss_gaussian_player_open(ss_job *job, const ss_gaussian_model *model,
                                  ss_gaussian_player *player) {
    *player = (ss_gaussian_player){.backend.bend = bend_on_cpu};
    ss_arena *arena = &player->arena;
    const ss_gaussian_plan *plan = &player->plan;
    SS_TRY(ss_gaussian_plan_build(job, arena, model, &player->plan));
    SS_ALLOC(arena, player->pose.motions, model->discs.block_count);
    SS_ALLOC(arena, player->pose.placements, model->discs.block_count);
    SS_ALLOC(arena, player->splitting, plan->packet_count);
    SS_ALLOC(arena, player->splits, plan->packet_count);
    SS_ALLOC(arena, player->spines, plan->starts[plan->packet_count]);
    SS_ALLOC(arena, player->first_new, plan->tile_count + 1);
    return SS_OK;
}

void ss_gaussian_player_close(ss_gaussian_player *player) {
    if (player->backend.close) player->backend.close(player->backend.state);
    ss_arena_free(&player->arena);
    *player = (ss_gaussian_player){0};
}

// The count falls at least in proportion to the coarsening.
static ss_status fit_budget(ss_job *job, ss_gaussian_player *player, size_t budget) {
    player->coarsening = 1;
    while (player->coarsening < 1e15F) {
        SS_TRY(player->backend.bend(job, player));
        if (player->new_count <= budget) return SS_OK;
        const double excess = (double)player->new_count / ((double)budget + 1);
        player->coarsening *= (float)fmin(fmax(sqrt(excess), 1.1), 2);
        SS_TRY(ss_job_poll(job));
    }
    return ss_damaged_model(job);
}

ss_status ss_gaussians_lay_out(ss_job *job, ss_gaussian_player *player,
                               const ss_transform *transforms, const ss_transform *moved,
                               size_t budget, const ss_gaussian_output *out) {
    player->ready = player->carrying = false;
    player->out = *out;
    SS_TRY(ss_split_transforms(job, &player->plan.blocks, transforms, &player->pose));
    SS_TRY(fit_budget(job, player, budget < SS_MAX_BUDGET ? budget : SS_MAX_BUDGET));
    if (moved) {
        SS_TRY(ss_split_transforms(job, &player->plan.blocks, moved, &player->pose));
        player->carrying = true;
        SS_TRY(player->backend.bend(job, player));
    }
    player->ready = true;
    return SS_OK;
}

static ss_status write_rows(ss_job *job, ss_gaussian_player *player, const ss_gaussian_output *out,
                            size_t count, size_t grain, ss_range_fn *kernel) {
    if (!player->ready) return SS_FAIL(job, SS_BAD_INPUT, "no frame is laid out");
    player->out = *out;
    ss_parallel_for(count, grain, kernel, player);
    return SS_OK;
}

ss_status ss_gaussians_write_new(ss_job *job, ss_gaussian_player *player,
                                 const ss_gaussian_output *out) {
    return write_rows(job, player, out, player->plan.tile_count, TILES_PER_RANGE,
                      ss_gaussian_kernels_in_use()->write_new);
}

ss_status ss_gaussians_write_still(ss_job *job, ss_gaussian_player *player,
                                   const ss_gaussian_output *out) {
    return write_rows(job, player, out, player->plan.soft_tiles, TILES_PER_RANGE,
                      ss_gaussian_kernels_in_use()->write_still);
}

ss_status ss_gaussians_write_hard(ss_job *job, ss_gaussian_player *player,
                                  const ss_gaussian_output *out) {
    return write_rows(job, player, out, player->plan.blocks.hard_run_count, 1,
                      ss_gaussian_kernels_in_use()->write_hard);
}

void ss_gaussians_block_turns(const ss_gaussian_player *player, float *turns) {
    for (size_t block = 0; block < player->plan.model.discs.block_count; block++) {
        const ss_float4 turn = ss_turn_of(&player->pose.motions[block]);
        memcpy(turns + 4 * block, &turn, sizeof turn);
    }
}
