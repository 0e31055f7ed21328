// Collects the points within a guessed radius, widens it until there are k, and ranks them at the
// end.
#include "geometry/knn.h"

#include "base/cpu.h"
#include "geometry/kdtree_walk.h"

#include <string.h>

enum { BUCKET = 32, LANES = 8, ROOM = 1024, MAX_GUESSES = 3 };
_Static_assert(2 * SS_KD_MAX_NEIGHBORS + 2 * BUCKET + LANES <= ROOM, "a list never overflows");

ss_status ss_knn_build(ss_arena *arena, ss_kd_point *points, size_t count, ss_knn_index *index) {
    ss_arena_release(arena, index->tree.splits);
    ss_arena_release(arena, index->tree.boxes);
    SS_TRY(ss_kdtree_build(arena, points, count, &index->tree));
    for (int axis = 0; axis < 3; axis++) {
        ss_arena_release(arena, index->coordinates[axis]);
        SS_ALLOC(arena, index->coordinates[axis], count + BUCKET);
        for (size_t i = 0; i < count; i++)
            index->coordinates[axis][i] = points[i].position.raw[axis];
    }
    return SS_OK;
}

typedef struct {
    size_t count;
    float distances2[ROOM];
    uint32_t places[ROOM];
} candidates;

// Sorts by counting the keys below each, which takes no branch. The last bits of a key are its
// place in the list, so no two are equal.
SS_INLINE void keep_nearest(candidates *list, size_t k) {
    const size_t count = list->count;
    int32_t keys[ROOM];
    float distances2[ROOM];
    uint32_t places[ROOM];
    for (size_t first = 0; first < count; first += LANES) {
        memcpy(keys + first, list->distances2 + first, LANES * sizeof *keys);
        for (size_t lane = 0; lane < LANES; lane++)
            keys[first + lane] = (keys[first + lane] & ~(ROOM - 1)) | (int32_t)(first + lane);
    }
    for (size_t first = 0; first < count; first += LANES) {
        ss_int4 own[2], ranks[2] = {0};
        memcpy(own, keys + first, sizeof own);
        for (size_t i = 0; i < count; i++) {
            ranks[0] -= keys[i] < own[0];
            ranks[1] -= keys[i] < own[1];
        }
        for (size_t lane = 0; lane < LANES; lane++) {
            const size_t rank = first + lane < count ? (size_t)ranks[lane / 4][lane % 4] : count;
            distances2[rank] = list->distances2[first + lane];
            places[rank] = list->places[first + lane];
        }
    }
    for (size_t first = 0; first < k; first += LANES) {
        memcpy(list->distances2 + first, distances2 + first, LANES * sizeof *distances2);
        memcpy(list->places + first, places + first, LANES * sizeof *places);
    }
    list->count = k;
}

SS_INLINE void scan(const ss_knn_index *index, ss_kd_range part, vec3s query, float reach2,
                    candidates *list) {
    const float *x = index->coordinates[0] + part.begin, *y = index->coordinates[1] + part.begin,
                *z = index->coordinates[2] + part.begin;
    float distances2[BUCKET];
    uint32_t within = 0;
    for (uint32_t i = 0; i < BUCKET; i++) {
        const float dx = x[i] - query.x, dy = y[i] - query.y, dz = z[i] - query.z;
        distances2[i] = dx * dx + dy * dy + dz * dz;
        within |= (uint32_t)(distances2[i] < reach2) << i;
    }
    size_t count = list->count;
    for (within &= UINT32_MAX >> (BUCKET - (part.end - part.begin)); within; within &= within - 1) {
        list->distances2[count] = distances2[__builtin_ctz(within)];
        list->places[count++] = part.begin + (uint32_t)__builtin_ctz(within);
    }
    list->count = count;
}

SS_INLINE void collect(const ss_knn_index *index, vec3s query, size_t k, float reach2,
                       candidates *list) {
    ss_kd_pending waiting[SS_KD_DEEPEST];
    waiting[0] = (ss_kd_pending){.part = {1, 0, (uint32_t)index->tree.count}};
    list->count = 0;
    for (size_t top = 1; top > 0;) {
        if (ss_kd_least_distance2(&index->tree, &waiting[--top], query, reach2) >= reach2) continue;
        const ss_kd_range part = ss_kd_descend(&index->tree, query, reach2, BUCKET, waiting, &top);
        scan(index, part, query, reach2, list);
        if (list->count < 2 * k + BUCKET / 2) continue;
        keep_nearest(list, k);
        reach2 = list->distances2[k - 1];
    }
}

SS_ALSO_AVX2 static void find(const ss_knn_index *index, vec3s query, size_t k, float guess,
                              uint32_t *ids, float *distances) {
    candidates list;
    float reach2 = 1.45F * guess * guess;
    for (int turn = 1;; turn++) {
        collect(index, query, k, turn > MAX_GUESSES ? INFINITY : reach2, &list);
        if (list.count >= k || turn > MAX_GUESSES) break;
        reach2 *= 1.5F * (float)k / (float)(list.count + 1);
    }
    keep_nearest(&list, k);
    for (size_t i = 0; i < k; i++)
        ids[i] = index->tree.points[list.places[i]].id;
    for (size_t i = 0; i < k; i++)
        distances[i] = sqrtf(list.distances2[i]);
}

void ss_knn_search(const ss_knn_index *index, vec3s query, size_t k, float guess, uint32_t *ids,
                   float *distances) {
    find(index, query, k, guess, ids, distances);
}
