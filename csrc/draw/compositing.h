// A picture of sorted, blended Gaussians, on the CPU.
#pragma once

#include "draw/gaussians.h"
#include "draw/splatting.h"

typedef struct {
    ss_gaussian_set base;
    ss_gaussian_arrays arrays;
} ss_held_gaussians;

// Each of the layers' sets starts an ss_held_gaussians. If the image has a nearness, it holds a
// picture of discs with a clear background, and the Gaussians go before and behind those.
ss_status ss_composite_gaussians(ss_job *job, const ss_gaussian_layer *layers, size_t layer_count,
                                 const ss_picture *picture, ss_image image);
