// Builds the sorted set of block pairs that are kept apart.
#include "bake/apart.h"

#include <stdlib.h>

ss_status ss_list_apart(ss_arena *arena, const int32_t *pairs, size_t count, ss_apart *apart) {
    SS_ALLOC(arena, apart->pairs, count);
    apart->count = count;
    for (size_t i = 0; i < count; i++)
        apart->pairs[i].key = ss_pair_key((uint32_t)pairs[2 * i], (uint32_t)pairs[2 * i + 1]);
    return ss_sort_keyed(apart->pairs, count);
}

static int compare_ids(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

ss_status ss_find_apart(ss_job *job, ss_arena *arena, const ss_blocks *blocks, bool labelled,
                        const int32_t *ids, size_t count, ss_apart *apart) {
    int32_t *indices;
    SS_ALLOC(arena, indices, 2 * count);
    for (size_t i = 0; i < 2 * count; i++) {
        const int32_t *found =
            bsearch(&ids[i], blocks->ids, blocks->count, sizeof *ids, compare_ids);
        if (!found)
            return SS_FAIL(job, SS_BAD_INPUT,
                           labelled ? "apart names the block %d, but the bake has no such block; "
                                      "bake without apart to see the names"
                                    : "apart names the block #%06x, but the bake has no such "
                                      "block; bake without apart to see the names",
                           ids[i]);
        indices[i] = (int32_t)(found - blocks->ids);
    }
    return ss_list_apart(arena, indices, count, apart);
}
