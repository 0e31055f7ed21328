// What a frame is made from, and where it is written. Lengths are in the model's units.
#pragma once

#include "geometry/vec.h"

// Four rows that take a column vector from rest to posed.
typedef struct {
    double rows[4][4];
} ss_transform;

// All that a frame depends on besides its model. A further channel is a further field.
typedef struct {
    const ss_transform *transforms; // one for each block
    // Of a model with a warp. Either may be NULL, for all zero.
    const float *target_weights;
    const vec3s *displacements; // of each control point
} ss_pose;

// Three floats, three floats, one float and three bytes of sRGB for each surfel.
typedef struct {
    float *positions, *normals, *radii;
    uint8_t *colors;
} ss_surfel_arrays;

// A frame's rows are its soft surfels, its new ones, and then its hard ones. Discs fill only
// `discs`.
typedef struct {
    ss_surfel_arrays discs;
    float *scales, *rotations, *opacity; // as in ss_gaussian_model
    // What the harmonics need: the row of the model that each Gaussian comes from, and how it has
    // turned, as w, x, y, z. The sign bit of w is set in a mirror image. Hard rows are left as they
    // are, since their block's row of `block_turns` says the same.
    uint32_t *source;
    float *turns, *block_turns;
} ss_output;
