// A k-d tree over points (Bentley 1975), split at the median of the widest axis.
#pragma once

#include "base/arena.h"
#include "geometry/aabb.h"

typedef struct {
    vec3s position;
    uint32_t id;
} ss_kd_point;

typedef struct {
    float at;
    int axis;
} ss_kd_split;

typedef struct {
    size_t count;
    ss_kd_point *points; // in the leaves' order
    ss_kd_split *splits; // for each inner node
    // Of the nodes with more than SS_KD_UNBOXED points. Splits alone do not bound points that
    // coincide, or lie on a line or a plane, so a search from outside would visit them all.
    ss_aabb *boxes;
} ss_kdtree;

// Each node halves its range of the points, down to leaves of this size or less.
enum { SS_KD_LEAF = 8, SS_KD_UNBOXED = 64 };

// Where an approximate answer will do, two queries may share one if they are within this share of
// its distance. That keeps near-duplicates from costing a wide search each.
#define SS_KD_SAME_PLACE (1 / 64.F)

// Reorders `points`, and keeps using them. There are at most INT32_MAX.
ss_status ss_kdtree_build(ss_arena *arena, ss_kd_point *points, size_t count, ss_kdtree *tree);

// The same over a copy of `positions`, with their indices as ids. `is_left_out` may be NULL.
ss_status ss_kdtree_of(ss_arena *arena, const vec3s *positions, const bool *is_left_out,
                       size_t count, ss_kdtree *tree);

// Called for each point within reach. Returns the squared reach for the rest of the search; a
// negative one ends it.
typedef float ss_kd_visit(void *context, uint32_t id, float distance2, float reach2);

// Visits the points within reach of `query`, roughly from near to far.
void ss_kdtree_search(const ss_kdtree *tree, vec3s query, float reach2, ss_kd_visit *visit,
                      void *context);

typedef bool ss_kd_filter(const void *context, uint32_t id);

// The id of the nearest point within reach that passes `filter`, which may be NULL, or SS_NONE.
uint32_t ss_kdtree_nearest(const ss_kdtree *tree, vec3s query, float reach2, ss_kd_filter *filter,
                           const void *context);

// The same, but it returns the best so far once the filter has refused `max_rejected` points.
uint32_t ss_kdtree_nearest_bounded(const ss_kdtree *tree, vec3s query, float reach2,
                                   ss_kd_filter *filter, const void *context, size_t max_rejected);

enum { SS_KD_MAX_NEIGHBORS = 256 };

// Writes a row of `k` for each query, nearest first: the ids of its nearest points, and their
// distances. Past the tree's last point a row has SS_NONE and infinity. All coordinates must be
// finite, and `k` from 1 to SS_KD_MAX_NEIGHBORS.
ss_status ss_kdtree_neighbors(ss_job *job, const ss_kdtree *tree, const vec3s *queries,
                              size_t query_count, size_t k, uint32_t *ids, float *distances);
