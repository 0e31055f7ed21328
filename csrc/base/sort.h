// Sorting by integer keys in linear time.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t value;
} ss_keyed;

// Stable, in place.
ss_status ss_sort_keyed(ss_keyed *items, size_t count);

// The first position in sorted `items` whose key is not below `key`.
size_t ss_search_keyed(const ss_keyed *items, size_t count, uint64_t key);

// The same key for (a, b) and (b, a).
static inline uint64_t ss_pair_key(uint32_t a, uint32_t b) {
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}
