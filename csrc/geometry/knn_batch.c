// The k nearest points of many queries. Queries are taken in the tree's order, so that each finds
// in the cache what the one before it has read.
#include "geometry/kdtree_walk.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/sort.h"

// A bucket is a subtree whose points are all measured at once.
enum { BUCKET = 32, GRAIN = 2048, AHEAD = 8 };

typedef struct {
    const ss_kdtree *tree;
    const vec3s *queries;
    size_t k;
    uint32_t *ids;
    float *distances;
    float *coordinates[3]; // of the tree's points, with room for one more bucket
    int depth;             // at which the queries are sorted
    uint32_t *cells;       // each query's node at that depth
    ss_buckets by_cell;
} search;

static void spread_coordinates(void *context, size_t begin, size_t end) {
    const search *all = context;
    for (int axis = 0; axis < 3; axis++)
        for (size_t i = begin; i < end; i++)
            all->coordinates[axis][i] = all->tree->points[i].position.raw[axis];
}

// Level by level, so that many descents are under way at once.
static void find_cells(void *context, size_t begin, size_t end) {
    const search *all = context;
    const ss_kd_split *splits = all->tree->splits;
    uint32_t *cells = all->cells;
    for (size_t i = begin; i < end; i++)
        cells[i] = 1;
    for (int depth = 0; depth < all->depth; depth++) {
        for (size_t i = begin; i < end; i++) {
            const ss_kd_split split = splits[cells[i]];
            cells[i] = 2 * cells[i] + (all->queries[i].raw[split.axis] >= split.at);
        }
    }
}

static ss_status sort_queries(ss_job *job, ss_arena *scratch, search *all, size_t count) {
    while (all->tree->count >> all->depth > BUCKET && count >> all->depth > 1)
        all->depth++;
    SS_ALLOC(scratch, all->cells, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, find_cells, all));
    return ss_counting_sort(scratch, all->cells, count, (size_t)2 << all->depth, &all->by_cell);
}

// Squared distances are kept as their bits, which sort as they do.
typedef struct {
    uint32_t keys[SS_KD_MAX_NEIGHBORS], places[SS_KD_MAX_NEIGHBORS];
    size_t count;
    uint32_t reach; // what a key must be below
} shortlist;

SS_INLINE void scan(const search *all, ss_kd_range part, vec3s query, shortlist *best) {
    const float *x = all->coordinates[0] + part.begin, *y = all->coordinates[1] + part.begin,
                *z = all->coordinates[2] + part.begin;
    const int32_t size = (int32_t)(part.end - part.begin);
    const size_t k = all->k;
    uint32_t keys[BUCKET], within = 0;
    for (int32_t i = 0; i < BUCKET; i++) {
        const float dx = x[i] - query.x, dy = y[i] - query.y, dz = z[i] - query.z;
        keys[i] = ss_float_bits(dx * dx + dy * dy + dz * dz) | -(uint32_t)(i >= size);
    }
    uint32_t reach = best->reach;
    if (k == 1) {
        uint32_t least = UINT32_MAX;
        for (int i = 0; i < BUCKET; i++)
            least = keys[i] < least ? keys[i] : least;
        if (least >= reach) return;
        reach = least + 1;
    }
    for (uint32_t i = 0; i < BUCKET; i++)
        within |= (uint32_t)(keys[i] < reach) << i;
    for (; within; within &= within - 1) {
        const uint32_t i = (uint32_t)__builtin_ctz(within), key = keys[i];
        if (key >= best->reach) continue;
        size_t at = best->count - (best->count == k);
        best->count = at + 1;
        for (; at > 0 && best->keys[at - 1] > key; at--) {
            best->keys[at] = best->keys[at - 1];
            best->places[at] = best->places[at - 1];
        }
        best->keys[at] = key;
        best->places[at] = part.begin + i;
        if (best->count == k) best->reach = best->keys[k - 1];
    }
}

SS_INLINE void find(const search *all, vec3s query, shortlist *best) {
    ss_kd_pending waiting[SS_KD_DEEPEST];
    waiting[0] = (ss_kd_pending){.part = {1, 0, (uint32_t)all->tree->count}};
    for (size_t top = 1; top > 0;) {
        const float reach2 = best->count < all->k ? INFINITY : ss_float_from_bits(best->reach);
        if (ss_float_bits(ss_kd_least_distance2(all->tree, &waiting[--top], query, reach2)) >=
            best->reach)
            continue;
        scan(all, ss_kd_descend(all->tree, query, reach2, BUCKET, waiting, &top), query, best);
    }
}

SS_ALSO_AVX2 static void find_range(void *context, size_t begin, size_t end) {
    const search all = *(const search *)context;
    const uint32_t *order = all.by_cell.members;
    shortlist best = {0};
    for (size_t turn = begin; turn < end; turn++) {
        if (turn + AHEAD < end) {
            const size_t later = order[turn + AHEAD];
            __builtin_prefetch(&all.queries[later]);
            for (size_t i = 0; i < 2; i++) {
                __builtin_prefetch(all.ids + later * all.k + i * (all.k - 1), 1);
                __builtin_prefetch(all.distances + later * all.k + i * (all.k - 1), 1);
            }
        }
        const size_t query = order[turn];
        // Duplicates mostly come in a row. From the middle of a room, each would visit all its
        // walls.
        if (turn == begin || !glms_vec3_eqv(all.queries[query], all.queries[order[turn - 1]])) {
            best.count = 0;
            best.reach = UINT32_MAX;
            find(&all, all.queries[query], &best);
        }
        uint32_t *ids = all.ids + query * all.k;
        float *distances = all.distances + query * all.k;
        for (size_t i = 0; i < best.count; i++) {
            ids[i] = all.tree->points[best.places[i]].id;
            distances[i] = sqrtf(ss_float_from_bits(best.keys[i]));
        }
        for (size_t i = best.count; i < all.k; i++) {
            ids[i] = SS_NONE;
            distances[i] = INFINITY;
        }
    }
}

ss_status ss_kdtree_neighbors(ss_job *job, const ss_kdtree *tree, const vec3s *queries,
                              size_t query_count, size_t k, uint32_t *ids, float *distances) {
    search all = {.tree = tree, .queries = queries, .k = k, .ids = ids, .distances = distances};
    SS_SCRATCH(scratch);
    if (k < 1 || k > SS_KD_MAX_NEIGHBORS)
        return SS_FAIL(job, SS_PAST_LIMIT, "the number of neighbours must be from 1 to %d",
                       SS_KD_MAX_NEIGHBORS);
    if (query_count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are more than %d queries", INT32_MAX);
    for (int axis = 0; axis < 3; axis++)
        SS_ALLOC(scratch, all.coordinates[axis], tree->count + BUCKET);
    SS_TRY(ss_parallel_job(job, all.tree->count, GRAIN, spread_coordinates, &all));
    SS_TRY(sort_queries(job, scratch, &all, query_count));
    return ss_parallel_job(job, query_count, GRAIN, find_range, &all);
}
