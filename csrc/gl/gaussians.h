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

// The shaders share these layouts.
typedef struct {
    vec3s position;
    float opacity;
    vec3s scales;
    uint32_t placement;
    float rotation[4];
} ss_packed_shape;

typedef union {
    vec3s constant;     // the one term of degree 0
    uint16_t halves[8]; // one channel of terms 0 to 7, or of 8 to 15
    struct {
        uint32_t source;
        float handedness;
        int16_t turn[4];
    };
} ss_packed_look;

_Static_assert(sizeof(ss_packed_shape) == SS_GL_SHAPE_BYTES, "as in the shader");
_Static_assert(sizeof(ss_packed_look) == SS_GL_TEXEL_BYTES, "as in the shader");

// On the OpenGL thread alone: makes room for that many, with the harmonics of `texel_count`.
ss_status ss_gl_gaussians_reserve(ss_job *job, ss_gl_gaussians *gaussians, size_t count);

// Replaces the Gaussians, and refuses any that cannot be drawn.
ss_status ss_gl_gaussians_upload(ss_job *job, ss_gl_gaussians *gaussians,
                                 const ss_gaussian_arrays *arrays);

void ss_gl_gaussians_delete(ss_gl_gaussians *gaussians);
