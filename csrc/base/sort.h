// Sorting by integer keys in linear time, and searching what is sorted.
#pragma once

#include "base/arena.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t key;
    uint32_t value;
} ss_keyed;

// Stable, in place.
ss_status ss_sort_keyed(ss_keyed *items, size_t count);

// The first position in sorted `items` whose key is not below `key`.
size_t ss_search_keyed(const ss_keyed *items, size_t count, uint64_t key);

// Bucket k has the indices members[starts[k]] up to members[starts[k + 1]], rising.
typedef struct {
    uint32_t *starts, *members;
} ss_buckets;

// Groups the indices of `keys` by counting sort. Keys from `bucket_count` on are left out.
ss_status ss_counting_sort(ss_arena *arena, const uint32_t *keys, size_t count, size_t bucket_count,
                           ss_buckets *buckets);

// The last index in [begin, end) whose entry of the rising `starts` is at most `value`, or `begin`.
static inline size_t ss_search_starts(const uint32_t *starts, size_t begin, size_t end,
                                      size_t value) {
    while (end - begin > 1) {
        const size_t middle = begin + (end - begin) / 2;
        *(starts[middle] <= value ? &begin : &end) = middle;
    }
    return begin;
}

// The bits of floats that are not negative sort as the floats do.
static inline uint32_t ss_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float ss_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// The same key for (a, b) and (b, a).
static inline uint64_t ss_pair_key(uint32_t a, uint32_t b) {
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

// Puts two zeros between each two of 21 bits.
static inline uint64_t ss_spread_bits(uint64_t bits) {
    bits = (bits | bits << 32) & 0x001F00000000FFFF;
    bits = (bits | bits << 16) & 0x001F0000FF0000FF;
    bits = (bits | bits << 8) & 0x100F00F00F00F00F;
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3;
    return (bits | bits << 2) & 0x1249249249249249;
}

// Cells that are near each other mostly have keys that are.
static inline uint64_t ss_morton_key(uint32_t x, uint32_t y, uint32_t z) {
    return ss_spread_bits(x) | ss_spread_bits(y) << 1 | ss_spread_bits(z) << 2;
}
