// The k nearest points of a query, for a caller that can guess how far off they are. It is several
// times faster than ss_kdtree_neighbors for a large k, as nothing is sorted until all are found.
#pragma once

#include "geometry/kdtree.h"

typedef struct {
    ss_kdtree tree;
    float *coordinates[3]; // of the tree's points, with room for one more bucket
} ss_knn_index;

// Reorders `points`, and keeps using them. A second call frees what the first one took.
ss_status ss_knn_build(ss_arena *arena, ss_kd_point *points, size_t count, ss_knn_index *index);

// Nearest first, but distances within 0.01% count as equal. `k` is at most SS_KD_MAX_NEIGHBORS and
// the number of points, and all squared distances must be finite. Any `guess` at the last distance
// will do.
void ss_knn_search(const ss_knn_index *index, vec3s query, size_t k, float guess, uint32_t *ids,
                   float *distances);
