// Sums the crossings of one gap into bands, by their levels.
#pragma once

#include "elastic/crossings.h"

enum { SS_FEWEST_IN_BAND = 3 };

// The surface that one coupling stands for.
typedef struct {
    size_t count;
    float area, conductance, share;
    vec3s centre;
    mat3s spread;
} ss_band;

// Of `by_pair` from `first` up to `end`, into zeroed bands. False unless they reach from one block
// to the other.
bool ss_sum_bands(const ss_crossings *all, size_t first, size_t end, ss_band *bands);
