// Searches over the body, nearest first or lowest first (Dijkstra 1959).
#include "autorig/body.h"

#include <string.h>

// A binary heap from index 1: the bits of a value that is not negative, above a surfel.
typedef struct {
    uint64_t *entries;
    size_t size;
} heap;

static inline uint64_t entry_of(float value, uint32_t surfel) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)bits << 32 | surfel;
}

static inline void rise(heap *queue, size_t place, uint64_t entry) {
    for (; place > 1 && queue->entries[place / 2] > entry; place /= 2)
        queue->entries[place] = queue->entries[place / 2];
    queue->entries[place] = entry;
}

static inline void push(heap *queue, float value, uint32_t surfel) {
    rise(queue, ++queue->size, entry_of(value, surfel));
}

static inline uint64_t pop(heap *queue) {
    uint64_t *entries = queue->entries;
    const uint64_t least = entries[1], last = entries[queue->size--];
    size_t place = 1;
    for (size_t child = 2; child <= queue->size; place = child, child *= 2) {
        child += entries[child + 1] < entries[child];
        entries[place] = entries[child];
    }
    rise(queue, place, last);
    return least;
}

void ss_dijkstra(const ss_body *body, float limit, float *distances) {
    const ss_graph graph = body->graph;
    heap queue = {body->heap, 0};
    for (uint32_t i = 0; i < body->count; i++)
        if (distances[i] < INFINITY) push(&queue, distances[i], i);
    while (queue.size) {
        const uint64_t entry = pop(&queue);
        const uint32_t from = (uint32_t)entry;
        const float here = distances[from];
        if (entry != entry_of(here, from)) continue;
        for (size_t arc = graph.starts[from]; arc < graph.starts[from + 1]; arc++) {
            const uint32_t to = graph.arcs[arc].to;
            const float there = here + body->lengths[arc];
            if (there < distances[to] && there <= limit) push(&queue, distances[to] = there, to);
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
    heap queue = {body->heap, 0};
    is_reached[source] = true;
    push(&queue, heights[source] = 0, source);
    for (size_t count = 0; queue.size; count++) {
        const uint32_t from = (*order)[count] = (uint32_t)pop(&queue);
        for (size_t arc = graph.starts[from]; arc < graph.starts[from + 1]; arc++) {
            const uint32_t to = graph.arcs[arc].to;
            if (is_reached[to]) continue;
            is_reached[to] = true;
            if (!(heights[to] > heights[from])) heights[to] = heights[from];
            push(&queue, heights[to], to);
        }
    }
    return SS_OK;
}
