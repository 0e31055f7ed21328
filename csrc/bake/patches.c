// Labels the connected components of equal colour, by union-find over runs of samples.
#include "bake/patches.h"

#include "base/parallel.h"
#include "geometry/sets.h"

#include <string.h>

// A triangle whose samples are all of one colour is in one patch, if they are enough to tell.
enum { GRAIN = 32768, MIN_IN_TRIANGLE = 16 };
// The sample has a neighbour of its colour in an earlier range.
enum { REACHES_BACK = 2 };

typedef struct {
    const ss_hardness *hardness;
    ss_patches *found;
} finder;

static inline bool are_alike(const ss_paint *a, const ss_paint *b) {
    return memcmp(&a->color, &b->color, sizeof a->color) == 0;
}

// Joins samples that are known to be of one patch, to each other and to their earlier neighbours.
static void join_group(const finder *find, uint32_t range_begin, uint32_t begin, uint32_t end) {
    const ss_samples *samples = find->hardness->graph.samples;
    const ss_paint *paint = find->hardness->paint;
    const uint32_t *joins = samples->joins;
    uint32_t *sets = find->found->patch_of, root = begin;
    uint8_t *marks = find->found->marks;
    for (size_t i = begin; i < end; i++)
        sets[i] = begin;
    for (size_t slot = 4 * (size_t)begin; slot < 4 * (size_t)end; slot++) {
        const uint32_t other = joins[slot] / 4;
        if (other - begin < end - begin || joins[slot] == SS_NONE) continue;
        if (!are_alike(&paint[other], &paint[begin])) {
            marks[slot / 4] |= SS_ON_RIM;
        } else if (other < range_begin) {
            marks[slot / 4] |= REACHES_BACK;
        } else if (other < begin && sets[sets[other]] != root) {
            ss_sets_join(sets, root, other);
            root = ss_sets_find(sets, root);
        }
    }
}

static bool are_joined(const ss_samples *samples, uint32_t a, uint32_t b) {
    const uint32_t *joins = samples->joins + 4 * (size_t)a;
    return joins[0] / 4 == b || joins[2] / 4 == b;
}

static void join_within_range(void *context, size_t begin, size_t end) {
    const finder *find = context;
    const ss_samples *samples = find->hardness->graph.samples;
    const ss_paint *paint = find->hardness->paint;
    for (uint32_t i = (uint32_t)begin; i < end;) {
        const uint32_t run_end = (uint32_t)ss_run_end(samples, i, end);
        uint32_t next = i + 1;
        while (next < run_end && are_alike(&paint[next], &paint[i]))
            next++;
        const bool of_one_color = next == run_end && run_end - i >= MIN_IN_TRIANGLE;
        for (; i < run_end; i = next) {
            if (!of_one_color) next = i + 1;
            while (next < run_end && are_alike(&paint[next], &paint[i]) &&
                   are_joined(samples, next - 1, next))
                next++;
            join_group(find, (uint32_t)begin, i, next);
        }
    }
}

// Also joins across creases.
static void join_across_ranges(const ss_hardness *hardness, const ss_patches *found) {
    const ss_samples samples = *hardness->graph.samples;
    const uint8_t *marks = found->marks;
    for (uint32_t i = 0; i < samples.count; i++) {
        if (!(marks[i] & REACHES_BACK) && i < samples.hit_count) continue;
        for (int k = 0; k < SS_MAX_NEIGHBORS; k++) {
            const uint32_t other = ss_neighbor(&samples, i, k);
            if (are_alike(&hardness->paint[other], &hardness->paint[i]))
                ss_sets_join(found->patch_of, i, other);
            else
                found->marks[i] |= SS_ON_RIM;
        }
    }
}

static void join_points(const ss_hardness *hardness, const ss_patches *found) {
    uint32_t *sets = found->patch_of;
    for (uint32_t i = 0; i < hardness->graph.count; i++)
        sets[i] = i;
    for (uint32_t i = 0; i < hardness->graph.count; i++) {
        uint32_t adjacent[SS_MAX_ADJACENT];
        for (int k = ss_adjacent(&hardness->graph, i, adjacent); k-- > 0;) {
            if (!are_alike(&hardness->paint[adjacent[k]], &hardness->paint[i]))
                found->marks[i] |= SS_ON_RIM;
            else if (sets[i] != sets[adjacent[k]])
                ss_sets_join(sets, i, adjacent[k]);
        }
    }
}

static ss_status list_runs(ss_arena *arena, const ss_hardness *hardness, ss_patches *found) {
    const uint32_t count = (uint32_t)hardness->graph.count, *patch_of = found->patch_of;
    size_t run_count = 1;
    for (size_t i = 1; i < count; i++)
        run_count += patch_of[i] != patch_of[i - 1];
    SS_ALLOC(arena, found->runs, run_count);
    SS_ALLOC(arena, found->patches, found->count);
    for (uint32_t begin = 0, end = 0, run = 0; begin < count; begin = end, run++) {
        ss_patch *patch = &found->patches[patch_of[begin]];
        while (end < count && patch_of[end] == patch_of[begin])
            end++;
        uint32_t smooth = 0, solid = 0, any = 0;
        for (size_t i = begin; i < end; i++) {
            const uint32_t flags = hardness->paint[i].flags;
            smooth += (flags & SS_SMOOTH) != 0;
            solid += (flags & SS_SOLID) != 0;
            any |= flags;
        }
        found->runs[run] = (ss_run){begin, end, patch->size ? patch->last_run : SS_NONE};
        *patch = (ss_patch){run, patch->size + end - begin, patch->smooth + smooth,
                            patch->solid + solid, patch->plateau || any & SS_PLATEAU};
    }
    return SS_OK;
}

ss_status ss_find_patches(ss_job *job, ss_arena *arena, const ss_hardness *hardness,
                          ss_patches *found) {
    const size_t count = hardness->graph.count;
    SS_ALLOC(arena, found->patch_of, count);
    SS_ALLOC(arena, found->marks, count);
    if (hardness->graph.samples) {
        SS_TRY(ss_parallel_job(job, count, GRAIN, join_within_range, &(finder){hardness, found}));
        join_across_ranges(hardness, found);
    } else {
        join_points(hardness, found);
    }
    found->count = ss_sets_number(found->patch_of, count);
    return list_runs(arena, hardness, found);
}
