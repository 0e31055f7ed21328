// The places that paint lies on, and which of them are side by side: the samples of a mesh, or the
// points of a cloud.
#pragma once

#include "bake/samples.h"

typedef struct {
    size_t count;
    const vec3s *positions;    // in spacings, more or less
    const ss_samples *samples; // NULL for a cloud
    // A cloud's nearest points. One may be in the row of another that is not in its own.
    const uint32_t *rows;
    size_t row_size;
} ss_ground;

enum { SS_MOST_BESIDE = 8 };

static inline ss_ground ss_ground_of(const ss_samples *samples) {
    return (ss_ground){samples->count, samples->positions, samples, NULL, 0};
}

// Returns how many there are. A point may be beside itself.
static inline int ss_beside(const ss_ground *ground, uint32_t place,
                            uint32_t beside[SS_MOST_BESIDE]) {
    if (ground->samples) return ss_neighbors(ground->samples, place, beside);
    const int count = ground->row_size < SS_MOST_BESIDE ? (int)ground->row_size : SS_MOST_BESIDE;
    for (int k = 0; k < count; k++)
        beside[k] = ground->rows[place * ground->row_size + (size_t)k];
    return count;
}
