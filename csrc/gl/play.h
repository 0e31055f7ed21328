// The GPU's back ends of the animation line. For any thread.
#pragma once

#include "gaussians/player.h"
#include "gl/discs.h"
#include "gl/gaussians.h"

// For ss_player_open and ss_player_open_gaussians.
ss_stage_fn ss_gl_backend, ss_gl_gaussian_backend;
