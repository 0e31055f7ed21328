// The priority queue of Dijkstra's algorithm: an indexed binary min-heap of nodes. Of equal keys
// the lower node comes first, so the order does not depend on that of the pushes.
#pragma once

#include "base/arena.h"
#include "base/sort.h"

typedef struct {
    size_t size;
    uint64_t *entries; // from index 1: the bits of a key, above a node
    uint32_t *slots;   // for each node: its index in `entries`, or zero
} ss_heap;

// An empty heap for the nodes below `node_count`.
static inline ss_status ss_heap_new(ss_arena *arena, size_t node_count, ss_heap *heap) {
    heap->size = 0;
    SS_ALLOC(arena, heap->entries, node_count + 1);
    SS_ALLOC(arena, heap->slots, node_count);
    return SS_OK;
}

static inline void ss_heap_put(ss_heap *heap, size_t slot, uint64_t entry) {
    heap->entries[slot] = entry;
    heap->slots[(uint32_t)entry] = (uint32_t)slot;
}

static inline void ss_heap_sift_up(ss_heap *heap, size_t slot, uint64_t entry) {
    for (; slot > 1 && heap->entries[slot / 2] > entry; slot /= 2)
        ss_heap_put(heap, slot, heap->entries[slot / 2]);
    ss_heap_put(heap, slot, entry);
}

// Adds a node, or lowers the key of one that is in the heap. Keys must not be negative.
static inline void ss_heap_push(ss_heap *heap, uint32_t node, float key) {
    const size_t slot = heap->slots[node] ? heap->slots[node] : ++heap->size;
    ss_heap_sift_up(heap, slot, (uint64_t)ss_float_bits(key) << 32 | node);
}

// Removes the node with the least key. The hole sinks to a leaf before the last entry fills it,
// which saves the comparisons that are hard to predict.
static inline uint32_t ss_heap_pop(ss_heap *heap) {
    const uint64_t *entries = heap->entries, last = entries[heap->size];
    const uint32_t least = (uint32_t)entries[1];
    const size_t size = --heap->size;
    size_t slot = 1;
    for (size_t child = 2; child <= size; slot = child, child *= 2) {
        child += (entries[child + 1] < entries[child]) & (child < size);
        ss_heap_put(heap, slot, entries[child]);
    }
    if (size) ss_heap_sift_up(heap, slot, last);
    heap->slots[least] = 0;
    return least;
}
