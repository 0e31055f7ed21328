// A picture of layers of discs. For any thread.
#pragma once

#include "gl/canvas.h"

enum { SS_GL_MAX_PICTURE_SIDE = 8192 };

typedef struct {
    ss_gl_viewpoint viewpoint;
    int width, height;
    float focal_length;    // in pixels
    uint8_t background[4]; // sRGB with straight alpha
} ss_gl_picture;

ss_status ss_gl_check_picture(ss_job *job, const ss_gl_picture *picture);

// A large picture is drawn in bands, and the job is polled between batches of discs. With NULL for
// `rgba` the picture is finished but stays on the device, for benchmarks.
ss_status ss_gl_render(ss_job *job, const ss_gl_layer *layers, size_t layer_count,
                       const ss_gl_picture *picture, uint8_t *rgba);
