// A light, coloured, manifold mesh of a mesh or a capture: a proxy for it.
#pragma once

#include "cloud/capture.h"
#include "simplify/triangles.h"

enum { SS_FEWEST_PROXY_FACES = 4 };

typedef struct {
    size_t faces;            // the most that the result may have
    ss_source mesh;          // has no faces if the source is a capture
    ss_cloud_input capture;  // only its positions, colours, normals and `to_scanner` count
    const float *opacity;    // for each Gaussian, or NULL
    const bool *is_left_out; // the points that tell nothing of the shape, or NULL
    const vec3s *up;         // the side that a level sheet of points should face, or NULL
} ss_simplify_input;

typedef struct {
    ss_triangles mesh;
    vec3s *colors; // linear, for each vertex
} ss_proxy;

// The arrays of the result are left in `arena`.
ss_status ss_simplify(ss_job *job, ss_arena *arena, const ss_simplify_input *input,
                      ss_proxy *proxy);
