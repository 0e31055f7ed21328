// The GPU's form of the animation line. For any thread.
#pragma once

#include "gl/discs.h"
#include "play/player.h"

ss_backend_fn ss_gl_backend;

// Like ss_player_write, for a player with this back end, but the surfels stay on the device.
ss_status ss_gl_player_write(ss_job *job, const ss_player *player, ss_gl_discs *discs);
