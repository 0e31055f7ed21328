// Blends sorted footprints on the CPU, several times as fast as a software rasteriser does.
#pragma once

#include "base/arena.h"
#include "gl/render.h"

// As gaussian_project.glsl writes it, in pixels from the picture's middle.
typedef struct {
    float x, y, axis_x, axis_y, sigmas[2];
    uint16_t halves[3], opacity;
} ss_footprint;

// `footprints` are from front to back.
ss_status ss_blend_strips(ss_job *job, ss_arena *arena, const ss_footprint *footprints,
                          size_t count, const ss_gl_picture *picture, uint8_t *rgba);
