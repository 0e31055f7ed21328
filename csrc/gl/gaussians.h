// Gaussians that stay on the device. These functions are for any thread.
#pragma once

#include "geometry/vec.h"
#include "gl/buffer.h"

// Placements start with that of a frame's new Gaussians, and that of the soft ones.
enum { SS_GL_NEW_PLACEMENT, SS_GL_SOFT_PLACEMENT, SS_GL_BLOCK_PLACEMENTS };

typedef struct {
    size_t count;
    const vec3s *positions, *scales;
    const vec4s *rotations; // w, x, y, z
    const float *opacity;
    const int32_t *block;
    const uint8_t *generated;
    // Their own harmonics, as `terms` colours each,
    const vec3s *harmonics;
    size_t terms;
    // or else the rows of other Gaussians that have them, and how those have turned. A mirror
    // image has the sign bit of w set.
    const uint32_t *source;
    const vec4s *turns;
} ss_gaussian_arrays;

// Starts zeroed. Delete it even after a failure.
typedef struct {
    size_t count, texel_count; // The second is of one Gaussian's harmonics, or 0 with turns.
    ss_gl_buffer shapes, looks;
} ss_gl_gaussians;

enum { SS_GL_SHAPE_BYTES = 48, SS_GL_TEXEL_BYTES = 16 };

// Replaces the Gaussians, and refuses any that cannot be drawn.
ss_status ss_gl_gaussians_upload(ss_job *job, ss_gl_gaussians *gaussians,
                                 const ss_gaussian_arrays *arrays);

void ss_gl_gaussians_delete(ss_gl_gaussians *gaussians);
