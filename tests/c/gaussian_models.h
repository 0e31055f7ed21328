// A capture of Gaussians that tests bake and play.
#pragma once

#include "models.h"

#include "gaussians/bake.h"
#include "gaussians/player.h"

// A square of three blocks. Two have a gap between them, and the third touches both.
ss_gaussian_input gaussian_sheet(ss_arena *arena, size_t side);

ss_gaussian_model baked_gaussians(ss_job *job, ss_arena *arena, const ss_gaussian_input *input);

// Parts the sheet's blocks and turns them.
const ss_transform *parted_sheet(ss_arena *arena, double stretch);

// Lays a frame out, and writes it to new arrays of just its size, but for the padding of packets.
ss_status pose_whole(ss_job *job, ss_arena *arena, ss_player *player, ss_frame_request request,
                     ss_output *out);
