// A linear congruential generator with Knuth's constants, for choices that must repeat.
#pragma once

#include <stdint.h>

// From 0 up to `count`, but never that.
static inline uint32_t ss_random_below(uint64_t *state, uint64_t count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * count >> 32);
}

// From 0 up to 1.
static inline float ss_random_share(uint64_t *state) {
    return (float)ss_random_below(state, 1 << 24) / (1 << 24);
}
