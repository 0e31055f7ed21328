// Samples what a surface's materials show: not its cut-away texels, and not its inverted hulls.
#pragma once

#include "bake/sampler.h"
#include "bake/trim.h"

// What the sampler refers to, in `arena`, until the samples are joined.
typedef struct {
    ss_arena *arena;
    ss_trimmed trimmed;
    ss_surface surface;
    ss_left_out left_out;
} ss_visible;

// As ss_sample. The samples refer to the triangles of `surface`, whatever was trimmed off.
ss_status ss_sample_visible(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_surface *surface,
                            double spacing, double count, ss_visible *visible, ss_sampler *sampler,
                            ss_samples *samples);
