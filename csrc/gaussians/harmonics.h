// Turns spherical harmonics, in the basis of Kerbl et al., "3D Gaussian Splatting", 2023.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

// Row i of `turned` is row source[i] of `harmonics` under turns[i], which is as in player.h.
typedef struct {
    size_t rest_count, count, terms; // a row has 1, 4, 9 or 16 terms of three channels
    const float *harmonics, *turns;
    const uint32_t *source;
    float *turned;
} ss_harmonics_job;

ss_status ss_turn_harmonics(ss_job *job, const ss_harmonics_job *task);
