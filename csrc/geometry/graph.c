#include "geometry/graph.h"

ss_status ss_graph_compact(ss_graph *graph) {
    ss_arena scratch = {0};
    size_t *written_after; // for each node: one past the latest arc to it
    SS_ALLOC(&scratch, written_after, graph->count);
    size_t kept = 0, read = 0;
    for (size_t node = 0; node < graph->count; node++) {
        graph->starts[node] = kept;
        for (; read < graph->starts[node + 1]; read++) {
            const ss_arc arc = graph->arcs[read];
            if (arc.to == node) continue;
            if (written_after[arc.to] > graph->starts[node]) {
                graph->arcs[written_after[arc.to] - 1].weight += arc.weight;
            } else {
                graph->arcs[kept++] = arc;
                written_after[arc.to] = kept;
            }
        }
    }
    graph->starts[graph->count] = kept;
    ss_arena_free(&scratch);
    return SS_OK;
}
