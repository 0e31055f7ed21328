// Maps many points onto a triangle mesh: to the closest point, or along interpolated normals.
#pragma once

#include "base/arena.h"
#include "geometry/vec.h"

typedef struct {
    size_t vertex_count;
    const vec3s *vertices;
    size_t triangle_count;
    const int32_t *triangles; // three vertices each
    size_t point_count;
    const vec3s *points; // the queries
} ss_nearest_input;

// Writes a triangle that has an area, and three barycentric weights, for each point.
ss_status ss_nearest_on_mesh(ss_job *job, const ss_nearest_input *input, int32_t *triangles,
                             float *weights);

// On a faceted mesh the closest point sticks at convex edges and jumps over concave ones. This
// moves those results to the point nearby whose interpolated normal passes through the query (Phong
// projection), which does neither. Where there is none, a result stays.
ss_status ss_project_along_normals(ss_job *job, const ss_nearest_input *input, int32_t *triangles,
                                   float *weights);
