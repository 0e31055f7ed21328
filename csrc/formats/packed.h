// Unpacks the Gaussians of formats that round them to a few bits.
#pragma once

#include "base/job.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum { SS_UNPACKED_AT_ONCE = 16384, SS_CHUNK_GAUSSIANS = 256 };

// Linear scales and opacity, rotations as w, x, y, z, and `terms` harmonics of three channels.
typedef struct {
    size_t count, terms;
    float *positions, *scales, *rotations, *opacity, *harmonics;
} ss_unpacked;

// The streams of Niantic's SPZ. `rest` has `rest_size` bytes for each Gaussian, which may be more
// than the terms that are wanted take.
typedef struct {
    int version, fractional_bits;
    const uint8_t *positions, *opacity, *colors, *scales, *rotations, *rest;
    size_t rest_size;
    // The signs that turn the file's axes into a PLY's: 3, 4, and one for each value of `rest`.
    const float *position_signs, *rotation_signs, *rest_signs;
} ss_spz;

static inline size_t ss_spz_position_size(int version) {
    return version == 1 ? 6 : 9;
}

static inline size_t ss_spz_rotation_size(int version) {
    return version < 3 ? 3 : 4;
}

ss_status ss_unpack_spz(ss_job *job, const ss_spz *file, const ss_unpacked *out);

// The elements of PlayCanvas's compressed PLY.
typedef struct {
    // For each Gaussian: position, rotation, scale and colour.
    const uint32_t *words;
    // For each chunk: the least position, log scale and colour, and then the greatest.
    const float (*bounds)[2][9];
    const uint8_t *rest;
    size_t rest_size;
    // For each wanted value of the further harmonics, its place in a row of `rest`.
    const int32_t *rest_order;
} ss_chunked;

ss_status ss_unpack_chunked(ss_job *job, const ss_chunked *file, const ss_unpacked *out);

// A unit quaternion from its three smallest parts, and the place of the fourth.
static inline void ss_with_largest(const float others[3], unsigned place, float parts[4]) {
    const float left = 1 - others[0] * others[0] - others[1] * others[1] - others[2] * others[2];
    for (unsigned i = 0; i < 3; i++)
        parts[i + (i >= place)] = others[i];
    parts[place] = left > 0 ? sqrtf(left) : 0;
}
