// A mesh's vertex colours, from coloured samples of the surface that it stands for.
#pragma once

#include "bake/colors.h"
#include "simplify/triangles.h"

typedef struct {
    size_t count;
    const vec3s *positions;
    const ss_rgb *colors;
    const float *weights; // or NULL
} ss_color_samples;

// Each sample adds to the corners of its closest face, by its barycentric weights. At most `most`
// are used. Their positions are multiplied by `scale`. `colors` are linear, and start zeroed.
ss_status ss_average_colors(ss_job *job, const ss_triangles *mesh, const ss_color_samples *samples,
                            float scale, size_t most, vec3s *colors);
