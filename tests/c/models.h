// Models that tests bake and play.
#pragma once

#include "harness.h"

#include "bake/bake.h"
#include "play/player.h"

// With 36 blocks, and a dot on each.
ss_bake_input painted_cloth(ss_arena *arena);

ss_model model_of(const ss_baked *baked);

ss_surfel_arrays room_for(ss_arena *arena, size_t count);

// `moved` may be NULL.
static inline ss_status lay_out(ss_job *job, ss_player *player, const ss_transform *transforms,
                                const ss_transform *moved, size_t budget) {
    return ss_player_lay_out(job, player,
                             &(ss_frame_request){.pose.transforms = transforms,
                                                 .moved.transforms = moved,
                                                 .budget = budget});
}

// A player's whole life, which ends at the first failure.
ss_status open_and_pose(ss_job *job, ss_arena *arena, const ss_model *model, ss_stage_fn *backend);

// Parts the blocks and shears them, checks the frame, and returns the number of new surfels.
size_t play(ss_job *job, ss_arena *arena, const ss_model *model, ss_stage_fn *backend,
            size_t budget);
