// A picture of sorted, blended Gaussians. For any thread.
#pragma once

#include "gl/gaussians.h"
#include "gl/render.h"

// As ss_gl_render. Each of the layers' sets starts an ss_gl_gaussians.
ss_status ss_gl_render_gaussians(ss_job *job, const ss_gaussian_layer *layers, size_t layer_count,
                                 const ss_picture *picture, uint8_t *rgba);
