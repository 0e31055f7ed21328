// What the warp does to the nodes of discs, for the kernels of both devices.
#pragma once

#include "play/player.h"

// Does nothing for a model with no warp. It reads the plan's chords.
ss_status ss_open_disc_warp(ss_job *job, ss_player *player);

// Sets the pose's `shifts`, and turns the normals in the plan's `looks` that no chords can.
ss_stage_fn ss_warp_discs;
