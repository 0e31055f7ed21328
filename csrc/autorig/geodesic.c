// Dijkstra's algorithm and priority-flood over the body's graph.
#include "autorig/body.h"

void ss_dijkstra(const ss_body *body, float limit, float *distances) {
    const ss_graph graph = body->graph;
    ss_heap queue = body->heap;
    for (uint32_t i = 0; i < body->count; i++)
        if (distances[i] < INFINITY) ss_heap_push(&queue, i, distances[i]);
    while (queue.size) {
        const uint32_t from = ss_heap_pop(&queue);
        const float here = distances[from];
        for (size_t arc = graph.starts[from]; arc < graph.starts[from + 1]; arc++) {
            const uint32_t to = graph.arcs[arc].to;
            const float there = here + graph.arcs[arc].weight;
            if (there < distances[to] && there <= limit)
                ss_heap_push(&queue, to, distances[to] = there);
        }
    }
}

void ss_dijkstra_from(const ss_body *body, uint32_t source, float limit, float *distances) {
    for (size_t i = 0; i < body->count; i++)
        distances[i] = i == source ? 0 : INFINITY;
    ss_dijkstra(body, limit, distances);
}

ss_status ss_distances_from(ss_job *job, ss_arena *arena, const ss_body *body, uint32_t source,
                            float **distances) {
    SS_ALLOC(arena, *distances, body->count);
    ss_dijkstra_from(body, source, INFINITY, *distances);
    return ss_job_poll(job);
}

ss_status ss_priority_flood(ss_arena *arena, const ss_body *body, uint32_t source, float *heights,
                            uint32_t **order) {
    const ss_graph graph = body->graph;
    bool *is_reached;
    SS_ALLOC(arena, is_reached, body->count);
    SS_ALLOC(arena, *order, body->count);
    ss_heap queue = body->heap;
    is_reached[source] = true;
    ss_heap_push(&queue, source, heights[source] = 0);
    for (size_t count = 0; queue.size; count++) {
        const uint32_t from = (*order)[count] = ss_heap_pop(&queue);
        for (size_t arc = graph.starts[from]; arc < graph.starts[from + 1]; arc++) {
            const uint32_t to = graph.arcs[arc].to;
            if (is_reached[to]) continue;
            is_reached[to] = true;
            if (!(heights[to] > heights[from])) heights[to] = heights[from];
            ss_heap_push(&queue, to, heights[to]);
        }
    }
    return SS_OK;
}
