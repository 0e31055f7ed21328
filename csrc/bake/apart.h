// Pairs of blocks that are not joined, though they may touch.
#pragma once

#include "bake/blocks.h"
#include "base/sort.h"

// Zeroed, it has no pairs.
typedef struct {
    size_t count;
    ss_keyed *pairs; // sorted by ss_pair_key
} ss_apart;

// From `count` pairs of numbers that are not negative.
ss_status ss_list_apart(ss_arena *arena, const int32_t *pairs, size_t count, ss_apart *apart);

// From pairs of the blocks' ids, which are labels or else colours, to pairs of their indices.
ss_status ss_find_apart(ss_job *job, ss_arena *arena, const ss_blocks *blocks, bool labelled,
                        const int32_t *ids, size_t count, ss_apart *apart);

static inline bool ss_are_apart(const ss_apart *apart, int32_t a, int32_t b) {
    if (a == b || !apart->count) return false;
    const uint64_t key = ss_pair_key((uint32_t)a, (uint32_t)b);
    const size_t found = ss_search_keyed(apart->pairs, apart->count, key);
    return found < apart->count && apart->pairs[found].key == key;
}
