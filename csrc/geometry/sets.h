// Disjoint sets (union-find) with path halving. The lowest member of a set is its root.
#pragma once

#include "base/arena.h"

#include <stdint.h>

static inline ss_status ss_sets_new(ss_arena *arena, size_t count, uint32_t **parents) {
    SS_ALLOC(arena, *parents, count);
    for (size_t i = 0; i < count; i++)
        (*parents)[i] = (uint32_t)i;
    return SS_OK;
}

static inline uint32_t ss_sets_find(uint32_t *parents, uint32_t member) {
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}

// Returns false if the two were in one set already.
static inline bool ss_sets_join(uint32_t *parents, uint32_t a, uint32_t b) {
    a = ss_sets_find(parents, a);
    b = ss_sets_find(parents, b);
    parents[a < b ? b : a] = a < b ? a : b;
    return a != b;
}

// Replaces each parent by the number of its set, and returns how many sets there are.
static inline uint32_t ss_sets_number(uint32_t *parents, size_t count) {
    uint32_t sets = 0;
    for (size_t i = 0; i < count; i++)
        parents[i] = parents[i] == i ? sets++ : parents[parents[i]];
    return sets;
}
