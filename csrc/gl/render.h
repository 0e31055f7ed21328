// A picture of layers of discs. For any thread.
#pragma once

#include "gl/canvas.h"

// A large picture is drawn in bands, and the job is polled between batches of discs. With NULL for
// `rgba` the picture is finished but stays on the device, for benchmarks.
ss_status ss_gl_render(ss_job *job, const ss_layer *layers, size_t layer_count,
                       const ss_picture *picture, uint8_t *rgba);
