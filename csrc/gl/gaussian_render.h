// A picture of sorted, blended Gaussians. For any thread.
#pragma once

#include "gl/gaussians.h"
#include "gl/render.h"

// The shaders share this layout.
typedef struct {
    vec4s to_view[3]; // rows, for points that are measured from `pivot`
    vec4s pivot;
    vec4s to_rest[3]; // rows, for the direction that harmonics are seen from
    vec4s color;      // takes the place of the harmonics, if its alpha is not zero
} ss_gaussian_placement;

typedef struct {
    const ss_gl_gaussians *rest; // drawn from the row `first` on
    size_t first;
    const ss_gl_gaussians *soft; // with turns; may be NULL
    const ss_gaussian_placement *placements;
    size_t placement_count;
    bool antialiased;   // Opacity makes up for the widening to a pixel.
    bool by_rasteriser; // For tests: blends as on a GPU, even where OpenGL is software.
} ss_gaussian_scene;

// As ss_gl_render. The placements stand for the picture's viewpoint.
ss_status ss_gl_render_gaussians(ss_job *job, const ss_gaussian_scene *scene,
                                 const ss_gl_picture *picture, uint8_t *rgba);
