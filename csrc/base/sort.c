// A least-significant-digit radix sort that skips the bits which all keys share.
#include "base/sort.h"

#include "base/arena.h"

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
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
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
