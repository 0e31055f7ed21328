// Builds the k-d tree by median selection, and runs its radius and nearest-point searches.
#include "geometry/kdtree_walk.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <float.h>
#include <string.h>

// A subtree of this many points fits a core's cache, and is one thread's task.
enum { LARGEST_TASK = 16384, FEW = 32, LARGEST_SAMPLE = 1024 };

// Judged from some of the points, where there are many.
static int widest_axis(const ss_kd_point *points, size_t count) {
    const size_t stride = count / FEW | 1;
    vec3s low = points->position, high = low;
    for (size_t i = stride; i < count; i += stride) {
        for (int axis = 0; axis < 3; axis++) {
            low.raw[axis] = glm_min(low.raw[axis], points[i].position.raw[axis]);
            high.raw[axis] = glm_max(high.raw[axis], points[i].position.raw[axis]);
        }
    }
    const vec3s size = v3_sub(high, low);
    const int wider = size.y > size.x;
    return size.z > size.raw[wider] ? 2 : wider;
}

// Moves the points below `pivot` to the front, and counts them. Lomuto's way needs no branch.
static size_t partition(ss_kd_point *points, size_t count, int axis, float pivot) {
    ss_kd_point *front = points;
    for (ss_kd_point *point = points; point < points + count; point++) {
        const bool below = point->position.raw[axis] < pivot;
        const ss_kd_point moved = *point;
        *point = *front;
        *front = moved;
        front += below;
    }
    return (size_t)(front - points);
}

// Sorts few points, each straight to its rank.
static void sort_few(ss_kd_point *points, size_t count, int axis) {
    ss_kd_point copies[FEW];
    int32_t keys[FEW];
    for (size_t i = 0; i < count; i++) {
        const int32_t bits = (int32_t)ss_float_bits(points[i].position.raw[axis]);
        copies[i] = points[i];
        keys[i] = bits < 0 ? bits ^ INT32_MAX : bits;
    }
    static const ss_int4 LANES = {0, 1, 2, 3};
    for (size_t i = count; i % 4; i++)
        keys[i] = 0;
    for (size_t first = 0; first < count; first += 4) {
        ss_int4 own, ranks = {0};
        memcpy(&own, keys + first, sizeof own);
        // Of equal keys the earlier comes first.
        size_t i = 0;
        for (; i < first; i++)
            ranks += 1 + (keys[i] > own);
        for (; i < first + 4 && i < count; i++)
            ranks -= (keys[i] < own) | ((keys[i] == own) & ((int32_t)(i - first) < LANES));
        for (; i < count; i++)
            ranks -= keys[i] < own;
        for (size_t lane = 0; lane < 4 && first + lane < count; lane++)
            points[ranks[lane]] = copies[first + lane];
    }
}

// Scattered, as grids and sorted input defeat a fixed choice.
static const ss_kd_point *any_of(const ss_kd_point *points, size_t count, uint64_t *scatter) {
    *scatter = *scatter * 6364136223846793005U + 1442695040888963407U;
    return points + ((*scatter >> 32) * count >> 32);
}

static void select_rank(ss_kd_point *points, size_t count, size_t rank, int axis);

// A pivot from a sample, a little towards the middle from `rank`, so that the part that holds the
// rank is the small one (Floyd and Rivest, 1975).
// NOLINTNEXTLINE(misc-no-recursion): a sample is a small share of its points
static float choose_pivot(const ss_kd_point *points, size_t count, size_t rank, int axis,
                          uint64_t *scatter) {
    if (count / FEW < 16) {
        const float a = any_of(points, count, scatter)->position.raw[axis];
        const float b = any_of(points, count, scatter)->position.raw[axis];
        const float c = any_of(points, count, scatter)->position.raw[axis];
        const float low = glm_min(a, b), high = glm_max(a, b);
        if (4 * rank < count) return glm_min(low, c);
        return 4 * rank > 3 * count ? glm_max(high, c) : glm_max(low, glm_min(high, c));
    }
    ss_kd_point sample[LARGEST_SAMPLE];
    const size_t size = count / FEW < LARGEST_SAMPLE ? count / FEW : LARGEST_SAMPLE;
    for (size_t i = 0; i < size; i++)
        sample[i] = *any_of(points, count, scatter);
    const float share = (float)rank / (float)count, margin = (1 - 2 * share) / sqrtf((float)size);
    const size_t place = (size_t)((share + margin / 2) * (float)(size - 1));
    select_rank(sample, size, place, axis);
    return sample[place].position.raw[axis];
}

// Puts the point of `rank` in its place, with none higher before it and none lower after it.
// NOLINTNEXTLINE(misc-no-recursion): see choose_pivot
static void select_rank(ss_kd_point *points, size_t count, size_t rank, int axis) {
    uint64_t scatter = count;
    while (count > FEW / 2) {
        const float pivot = choose_pivot(points, count, rank, axis, &scatter);
        size_t below = partition(points, count, axis, pivot);
        if (below == 0) {
            // The pivot is the least, and its equals are in place once they are in front.
            below = partition(points, count, axis, nextafterf(pivot, INFINITY));
            if (rank < below || below == 0) return;
        }
        if (rank < below) {
            count = below;
        } else {
            points += below;
            count -= below;
            rank -= below;
        }
    }
    sort_few(points, count, axis);
}

static void split(const ss_kdtree *tree, ss_kd_range part) {
    ss_kd_point *points = tree->points + part.begin;
    const size_t count = part.end - part.begin;
    const int axis = widest_axis(points, count);
    if (count <= FEW)
        sort_few(points, count, axis);
    else
        select_rank(points, count, count / 2, axis);
    tree->splits[part.node] = (ss_kd_split){points[count / 2].position.raw[axis], axis};
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than SS_KD_DEEPEST
static void split_all(const ss_kdtree *tree, ss_kd_range part) {
    if (part.end - part.begin <= SS_KD_LEAF) return;
    split(tree, part);
    split_all(tree, ss_kd_half(part, false));
    split_all(tree, ss_kd_half(part, true));
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than SS_KD_DEEPEST
static ss_aabb enclose(const ss_kdtree *tree, ss_kd_range part) {
    if (part.end - part.begin > SS_KD_UNBOXED)
        return tree->boxes[part.node] = ss_aabb_union(enclose(tree, ss_kd_half(part, false)),
                                                      enclose(tree, ss_kd_half(part, true)));
    ss_aabb box = ss_aabb_at(tree->points[part.begin].position);
    for (size_t i = part.begin + 1; i < part.end; i++)
        box = ss_aabb_union(box, ss_aabb_at(tree->points[i].position));
    return box;
}

typedef struct {
    const ss_kdtree *tree;
    int depth;
    bool last;
} level;

static void split_node(void *context, size_t index, size_t next) {
    (void)next;
    const level *at = context;
    ss_kd_range part = {1, 0, (uint32_t)at->tree->count};
    for (int bit = at->depth - 1; bit >= 0; bit--)
        part = ss_kd_half(part, index >> bit & 1);
    (at->last ? split_all : split)(at->tree, part);
    if (at->last && part.end - part.begin > SS_KD_UNBOXED) enclose(at->tree, part);
}

ss_status ss_kdtree_build(ss_arena *arena, ss_kd_point *points, size_t count, ss_kdtree *tree) {
    *tree = (ss_kdtree){count, points, NULL, NULL};
    size_t leaves = 1;
    while (SS_KD_LEAF * leaves < count)
        leaves *= 2;
    SS_ALLOC(arena, tree->splits, leaves);
    SS_ALLOC(arena, tree->boxes, leaves * SS_KD_LEAF / SS_KD_UNBOXED);
    level at = {tree, 0, false};
    for (; !at.last; at.depth++) {
        at.last = count >> at.depth <= LARGEST_TASK;
        ss_parallel_for((size_t)1 << at.depth, 1, split_node, &at);
    }
    for (size_t node = ((size_t)1 << (at.depth - 1)) - 1; node > 0; node--)
        tree->boxes[node] = ss_aabb_union(tree->boxes[2 * node], tree->boxes[2 * node + 1]);
    return SS_OK;
}

ss_status ss_kdtree_of(ss_arena *arena, const vec3s *positions, const bool *is_left_out,
                       size_t count, ss_kdtree *tree) {
    ss_kd_point *points;
    size_t kept = 0;
    SS_ALLOC(arena, points, count);
    for (uint32_t i = 0; i < count; i++)
        if (!is_left_out || !is_left_out[i]) points[kept++] = (ss_kd_point){positions[i], i};
    return ss_kdtree_build(arena, points, kept, tree);
}

void ss_kdtree_search(const ss_kdtree *tree, vec3s query, float reach2, ss_kd_visit *visit,
                      void *context) {
    ss_kd_pending waiting[SS_KD_DEEPEST];
    waiting[0] = (ss_kd_pending){.part = {1, 0, (uint32_t)tree->count}};
    for (size_t top = 1; top > 0;) {
        if (ss_kd_least_distance2(tree, &waiting[--top], query, reach2) > reach2) continue;
        const ss_kd_range leaf = ss_kd_descend(tree, query, reach2, SS_KD_LEAF, waiting, &top);
        for (size_t i = leaf.begin; i < leaf.end; i++) {
            const float distance2 = v3_distance2(query, tree->points[i].position);
            if (distance2 <= reach2) reach2 = visit(context, tree->points[i].id, distance2, reach2);
        }
    }
}

typedef struct {
    ss_kd_filter *filter;
    const void *context;
    size_t max_rejected;
    uint32_t id;
} nearest;

static float keep_nearest(void *context, uint32_t id, float distance2, float reach2) {
    nearest *best = context;
    if (best->filter && !best->filter(best->context, id)) return --best->max_rejected ? reach2 : -1;
    best->id = id;
    // Only a nearer one will do now, or a pile of duplicates would all be visited.
    return distance2 > FLT_MIN ? glm_min(distance2, FLT_MAX) * (1 - FLT_EPSILON / 2) : -1;
}

uint32_t ss_kdtree_nearest(const ss_kdtree *tree, vec3s query, float reach2, ss_kd_filter *filter,
                           const void *context) {
    return ss_kdtree_nearest_bounded(tree, query, reach2, filter, context, SIZE_MAX);
}

uint32_t ss_kdtree_nearest_bounded(const ss_kdtree *tree, vec3s query, float reach2,
                                   ss_kd_filter *filter, const void *context, size_t max_rejected) {
    nearest best = {filter, context, max_rejected, SS_NONE};
    ss_kdtree_search(tree, query, reach2, keep_nearest, &best);
    return best.id;
}
