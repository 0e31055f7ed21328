// The nearest place on a triangle mesh, by a tree of boxes over the k-d order of the triangles.
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    size_t vertex_count;
    const float *vertices;
    size_t triangle_count;
    const int32_t *triangles;
    size_t point_count;
    const float *points;
} ss_nearest_input;

// Writes a triangle and three barycentric weights for each point. Triangles with no area are
// passed over, since they have no normal to carry anything by.
ss_status ss_nearest_on_mesh(ss_job *job, const ss_nearest_input *input, int32_t *triangles,
                             float *weights);
