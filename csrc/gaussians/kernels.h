// The kernels for Gaussians, which are compiled for one lane and for SIMD as those for discs are.
#pragma once

#include "base/parallel.h"
#include "gaussians/harmonics.h"
#include "gaussians/player.h"

enum { SS_BANDS = 3, SS_WIDEST_BAND = 2 * SS_BANDS + 1 };

// A band of n terms is fixed by its values in the first n of a few directions.
typedef struct {
    ss_harmonics_job job;
    float terms_from_values[SS_BANDS][SS_WIDEST_BAND][SS_WIDEST_BAND];
} ss_harmonics_task;

typedef struct {
    ss_range_fn *bend, *write_new, *write_still; // over a player's tiles
    ss_range_fn *write_hard;                     // over its hard runs
    ss_range_fn *turn_harmonics;                 // over the rows of an ss_harmonics_task
    // The terms of a band in each of its directions.
    void (*probe_band)(int band, double values[SS_WIDEST_BAND][SS_WIDEST_BAND]);
} ss_gaussian_kernels;

extern const ss_gaussian_kernels ss_scalar_gaussian_kernels, ss_simd_gaussian_kernels;

const ss_gaussian_kernels *ss_gaussian_kernels_in_use(void);

// A block's turn, in the form of ss_output.
static inline ss_float4 ss_turn_of(const ss_motion *motion) {
    const vec4s q = motion->rotation;
    return (ss_float4){q.w, q.x, q.y, q.z} * copysignf(1, q.w) * motion->handedness;
}
