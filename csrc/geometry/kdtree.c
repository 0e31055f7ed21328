#include "geometry/kdtree.h"

#include "base/parallel.h"

// The tree is implicit: node n covers a range of the points, and its children 2n and 2n + 1 cover
// the halves of it.
enum { LEAF_SIZE = 8, MAX_DEPTH = 64 };

typedef struct {
    size_t node, begin, end;
} range;

static range half(range whole, bool upper) {
    const size_t middle = whole.begin + (whole.end - whole.begin) / 2;
    return upper ? (range){2 * whole.node + 1, middle, whole.end}
                 : (range){2 * whole.node, whole.begin, middle};
}

static int widest_axis(const ss_kd_point *points, range part) {
    vec3s low = points[part.begin].position, high = low;
    for (size_t i = part.begin; i < part.end; i++) {
        low = glms_vec3_minv(low, points[i].position);
        high = glms_vec3_maxv(high, points[i].position);
    }
    const vec3s size = v3_sub(high, low);
    if (size.x >= size.y && size.x >= size.z) return 0;
    return size.y >= size.z ? 1 : 2;
}

// Hoare's selection. Its pivots are scattered, as grids and sorted input defeat a fixed choice.
static void select_median(ss_kd_point *points, range part, ptrdiff_t median, int axis) {
    ptrdiff_t low = (ptrdiff_t)part.begin, high = (ptrdiff_t)part.end - 1;
    uint64_t scatter = part.node;
    while (low < high) {
        scatter = scatter * 6364136223846793005U + 1442695040888963407U;
        const uint64_t offset = ((scatter >> 32) * (uint64_t)(high - low + 1)) >> 32;
        const float pivot = points[low + (ptrdiff_t)offset].position.raw[axis];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (points[i].position.raw[axis] < pivot)
                i++;
            while (points[j].position.raw[axis] > pivot)
                j--;
            if (i > j) break;
            const ss_kd_point swapped = points[i];
            points[i++] = points[j];
            points[j--] = swapped;
        }
        if (j < median) low = i;
        if (median < i) high = j;
    }
}

typedef struct {
    ss_kdtree *tree;
    int depth;
} level;

static void split_nodes(void *context, size_t begin, size_t end) {
    const level *at = context;
    for (size_t index = begin; index < end; index++) {
        range part = {1, 0, at->tree->count};
        for (int bit = at->depth - 1; bit >= 0; bit--)
            part = half(part, index >> bit & 1);
        if (part.end - part.begin <= LEAF_SIZE) continue;
        ss_kd_point *points = at->tree->points;
        const int axis = widest_axis(points, part);
        const size_t median = half(part, true).begin;
        select_median(points, part, (ptrdiff_t)median, axis);
        at->tree->splits[part.node] = (ss_kd_split){points[median].position.raw[axis], axis};
    }
}

ss_status ss_kdtree_build(ss_arena *arena, ss_kd_point *points, size_t count, ss_kdtree *tree) {
    *tree = (ss_kdtree){count, points, NULL};
    int depth = 0;
    while (((size_t)LEAF_SIZE << depth) < count)
        depth++;
    SS_ALLOC(arena, tree->splits, (size_t)1 << depth);
    for (int d = 0; d < depth; d++) {
        const size_t nodes = (size_t)1 << d, grain = 1 + 4096 * nodes / count;
        ss_parallel_for(nodes, grain, split_nodes, &(level){tree, d});
    }
    return SS_OK;
}

void ss_kdtree_search(const ss_kdtree *tree, vec3s query, float reach2, ss_kd_visit *visit,
                      void *context) {
    // `offset` is the query's distance from the range's box along each axis.
    struct {
        range part;
        vec3s offset;
    } waiting[MAX_DEPTH];
    waiting[0].part = (range){1, 0, tree->count};
    waiting[0].offset = (vec3s){0};
    for (int top = 1; top > 0;) {
        range part = waiting[--top].part;
        const vec3s offset = waiting[top].offset;
        if (v3_length2(offset) > reach2) continue;
        while (part.end - part.begin > LEAF_SIZE) {
            const ss_kd_split split = tree->splits[part.node];
            const float beyond = query.raw[split.axis] - split.at;
            waiting[top].part = half(part, beyond < 0);
            waiting[top].offset = offset;
            waiting[top++].offset.raw[split.axis] = beyond;
            part = half(part, beyond >= 0);
        }
        for (size_t i = part.begin; i < part.end; i++) {
            const float distance2 = v3_distance2(query, tree->points[i].position);
            if (distance2 <= reach2) reach2 = visit(context, tree->points[i].id, distance2, reach2);
        }
    }
}

typedef struct {
    ss_kd_filter *filter;
    const void *context;
    uint32_t id;
} nearest;

static float keep_nearest(void *context, uint32_t id, float distance2, float reach2) {
    nearest *best = context;
    if (best->filter && !best->filter(best->context, id)) return reach2;
    best->id = id;
    // Nothing beats an exact hit, and a heap of duplicates would all be visited.
    return distance2 > 0 ? distance2 : -1;
}

uint32_t ss_kdtree_nearest(const ss_kdtree *tree, vec3s query, float reach2, ss_kd_filter *filter,
                           const void *context) {
    nearest best = {filter, context, SS_NONE};
    ss_kdtree_search(tree, query, reach2, keep_nearest, &best);
    return best.id;
}
