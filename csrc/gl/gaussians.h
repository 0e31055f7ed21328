// Gaussians that stay on the device. These functions are for any thread.
#pragma once

#include "draw/gaussians.h"
#include "gl/buffer.h"

// Starts zeroed. Delete it even after a failure.
typedef struct {
    ss_gaussian_set base;
    size_t texel_count; // of one Gaussian's harmonics, or 0 with turns
    ss_gl_buffer shapes, looks;
    ss_gl_buffer wanted; // of a frame that was posed here: its count of new Gaussians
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
