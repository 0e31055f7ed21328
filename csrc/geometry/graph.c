// Builds adjacency lists from a list of edges.
#include "geometry/graph.h"

#include "base/parallel.h"

static bool is_chosen(const ss_graph_edge *edge, size_t node_count, ss_edge_choice choice) {
    return edge->ends[0] < node_count && edge->ends[1] < node_count &&
           (choice == SS_ALL_EDGES || ss_is_edge(edge));
}

ss_status ss_graph_from_edges(ss_arena *arena, size_t node_count, const ss_graph_edge *edges,
                              size_t edge_count, ss_edge_choice choice, ss_graph *graph) {
    graph->count = node_count;
    SS_ALLOC(arena, graph->starts, node_count + 1);
    SS_ALLOC(arena, graph->degrees, node_count);
    SS_ALLOC(arena, graph->anchors, node_count);
    for (const ss_graph_edge *edge = edges; edge < edges + edge_count; edge++) {
        if (!is_chosen(edge, node_count, choice)) continue;
        graph->starts[edge->ends[0] + 1]++;
        graph->starts[edge->ends[1] + 1]++;
    }
    SS_ALLOC(arena, graph->arcs, ss_running_sum(graph->starts, node_count));
    for (const ss_graph_edge *edge = edges; edge < edges + edge_count; edge++) {
        if (!is_chosen(edge, node_count, choice)) continue;
        const uint32_t a = edge->ends[0], b = edge->ends[1];
        graph->arcs[graph->starts[a] + graph->degrees[a]++] = (ss_arc){b, edge->weight};
        graph->arcs[graph->starts[b] + graph->degrees[b]++] = (ss_arc){a, edge->weight};
    }
    return SS_OK;
}
