// A picture of surfels that are in host memory. For any thread.
#pragma once

#include "gl/splat.h"

enum { SS_GL_MAX_PICTURE_SIDE = 8192 };

typedef struct {
    size_t count;
    const float *positions, *normals, *radii;
    const uint8_t *colors;
} ss_gl_surfels;

// Finds the view's `far` and `typical_radius` itself. Surfels are sent in batches and a large
// picture is drawn in bands, so the device's memory is bounded, and the job is polled between
// batches.
ss_status ss_gl_render(ss_job *job, const ss_gl_surfels *surfels, ss_gl_view view, int width,
                       int height, uint8_t *rgba);
