// A least-significant-digit radix sort that skips the bits which all keys share, and a counting
// sort.
#include "base/sort.h"

#include "base/parallel.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

ss_status ss_sort_keyed(ss_keyed *items, size_t count) {
    if (count < 2) return SS_OK;
    SS_SCRATCH(scratch);
    ss_keyed *from = items, *to;
    SS_ALLOC(scratch, to, count);
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    while (varying) {
        const int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift) % DIGITS + 1]++;
        ss_running_sum(starts, DIGITS);
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
        ss_keyed *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items) memcpy(items, from, count * sizeof *items);
    return SS_OK;
}

size_t ss_search_keyed(const ss_keyed *items, size_t count, uint64_t key) {
    size_t low = 0;
    while (count > 0) {
        const size_t half = count / 2;
        const bool below = items[low + half].key < key;
        low += below ? half + 1 : 0;
        count = below ? count - half - 1 : half;
    }
    return low;
}

ss_status ss_counting_sort(ss_arena *arena, const uint32_t *keys, size_t count, size_t bucket_count,
                           ss_buckets *buckets) {
    if (count > UINT32_MAX) return SS_NO_MEMORY;
    uint32_t *starts, *members;
    // Counting two places ahead lets the filling leave each start where it belongs.
    SS_ALLOC(arena, starts, bucket_count + 2);
    for (size_t i = 0; i < count; i++)
        if (keys[i] < bucket_count) starts[(size_t)keys[i] + 2]++;
    SS_ALLOC(arena, members, ss_running_sum32(starts, bucket_count + 1));
    for (uint32_t i = 0; i < count; i++)
        if (keys[i] < bucket_count) members[starts[(size_t)keys[i] + 1]++] = i;
    *buckets = (ss_buckets){starts, members};
    return SS_OK;
}
