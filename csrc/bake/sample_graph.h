// The places that paint lies on, and which of them are side by side: the samples of a mesh, or the
// points of a cloud.
#pragma once

#include "bake/samples.h"

typedef struct {
    size_t count;
    const vec3s *positions;    // in spacings, more or less
    const ss_samples *samples; // NULL for a cloud
    // A cloud's nearest points. One may be in the row of another that is not in its own.
    const uint32_t *rows;
    size_t row_size;
} ss_sample_graph;

enum { SS_MAX_ADJACENT = 8 };

static inline ss_sample_graph ss_graph_of_samples(const ss_samples *samples) {
    return (ss_sample_graph){samples->count, samples->positions, samples, NULL, 0};
}

// Returns how many there are. A point may be beside itself.
static inline int ss_adjacent(const ss_sample_graph *graph, uint32_t place,
                              uint32_t beside[SS_MAX_ADJACENT]) {
    if (graph->samples) return ss_neighbors(graph->samples, place, beside);
    const int count = graph->row_size < SS_MAX_ADJACENT ? (int)graph->row_size : SS_MAX_ADJACENT;
    for (int k = 0; k < count; k++)
        beside[k] = graph->rows[place * graph->row_size + (size_t)k];
    return count;
}
