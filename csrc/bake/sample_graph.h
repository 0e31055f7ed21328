// One view of a mesh's samples or a cloud's points, with their adjacency, for the steps that serve
// both.
#pragma once

#include "bake/samples.h"

typedef struct {
    size_t count;
    const vec3s *positions;    // in spacings; for a cloud, in its units
    const ss_samples *samples; // NULL for a cloud
    // A cloud's `row_size` nearest neighbours for each point. The relation is not symmetric.
    const uint32_t *rows;
    size_t row_size;
} ss_sample_graph;

enum { SS_MAX_ADJACENT = 8 };

static inline ss_sample_graph ss_graph_of_samples(const ss_samples *samples) {
    return (ss_sample_graph){samples->count, samples->positions, samples, NULL, 0};
}

// Lists the samples adjacent to one, and returns how many. A cloud's point may be among its own.
static inline int ss_adjacent(const ss_sample_graph *graph, uint32_t sample,
                              uint32_t adjacent[SS_MAX_ADJACENT]) {
    if (graph->samples) return ss_neighbors(graph->samples, sample, adjacent);
    const int count = graph->row_size < SS_MAX_ADJACENT ? (int)graph->row_size : SS_MAX_ADJACENT;
    for (int k = 0; k < count; k++)
        adjacent[k] = graph->rows[sample * graph->row_size + (size_t)k];
    return count;
}
