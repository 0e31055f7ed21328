// Assembles the Laplacian of a weighted graph, for point clouds and Gaussians.
#include "bake/laplacian.h"

#include "base/parallel.h"

// Sums the parallel arcs of each node.
static void merge_arcs(void *context, size_t begin, size_t end) {
    const ss_graph *graph = context;
    ss_arc_memory memory = {0};
    for (size_t node = begin; node < end; node++) {
        ss_arc *row = graph->arcs + graph->starts[node];
        uint32_t degree = 0;
        for (size_t k = 0; k < graph->degrees[node]; k++)
            degree = ss_add_arc(memory, row, degree, (uint32_t)node, row[k]);
        graph->degrees[node] = degree;
    }
}

static void add_end(const ss_structure *structure, ss_laplacian *laplacian, uint32_t from,
                    ss_arc arc) {
    const ss_graph *graph = &laplacian->graph;
    if (from >= graph->count) return;
    if (arc.to < graph->count) {
        graph->arcs[graph->starts[from] + graph->degrees[from]++] = arc;
        return;
    }
    graph->anchors[from] += arc.weight;
    laplacian->boundary[laplacian->boundary_count++] =
        (ss_boundary_edge){from, (uint32_t)ss_block_of(structure, arc.to), arc.weight};
}

ss_status ss_graph_laplacian(ss_job *job, ss_arena *arena, const ss_structure *structure,
                             const ss_graph_edge *edges, size_t count, ss_laplacian *laplacian) {
    const size_t nodes = structure->soft_count;
    *laplacian = (ss_laplacian){.graph.count = nodes, .edges = edges, .edge_count = count};
    ss_graph *graph = &laplacian->graph;
    SS_ALLOC(arena, graph->starts, nodes + 1);
    SS_ALLOC(arena, graph->degrees, nodes);
    SS_ALLOC(arena, graph->anchors, nodes);
    SS_ALLOC(arena, laplacian->proxies, nodes);
    for (uint32_t node = 0; node < nodes; node++)
        laplacian->proxies[node] = node;
    size_t boundary = 0;
    for (const ss_graph_edge *edge = edges; edge < edges + count; edge++) {
        if (!ss_is_edge(edge)) continue;
        boundary += (edge->ends[0] < nodes) != (edge->ends[1] < nodes);
        if (edge->ends[0] >= nodes || edge->ends[1] >= nodes) continue;
        graph->starts[edge->ends[0] + 1]++;
        graph->starts[edge->ends[1] + 1]++;
    }
    SS_TRY(ss_job_poll(job));
    SS_ALLOC(arena, graph->arcs, ss_running_sum(graph->starts, nodes));
    SS_ALLOC(arena, laplacian->boundary, boundary);
    for (const ss_graph_edge *edge = edges; edge < edges + count; edge++) {
        if (!ss_is_edge(edge)) continue;
        add_end(structure, laplacian, edge->ends[0], (ss_arc){edge->ends[1], edge->weight});
        add_end(structure, laplacian, edge->ends[1], (ss_arc){edge->ends[0], edge->weight});
    }
    return ss_parallel_job(job, nodes, 4096, merge_arcs, graph);
}
