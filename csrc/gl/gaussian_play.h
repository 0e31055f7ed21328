// The GPU's form of the animation line for Gaussians. For any thread.
#pragma once

#include "gaussians/player.h"
#include "gl/gaussians.h"

// From now on the player lays its frames out on the device, and writes none of them as it does.
ss_status ss_gl_gaussian_backend(ss_job *job, ss_gaussian_player *player);

// These write the soft and the new Gaussians of the frame that is laid out.
ss_status ss_gl_gaussians_write(ss_job *job, ss_gaussian_player *player, ss_gl_gaussians *out);
ss_status ss_gl_gaussians_download(ss_job *job, ss_gaussian_player *player,
                                   const ss_gaussian_output *out);
