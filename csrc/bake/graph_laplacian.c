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

ss_status ss_graph_laplacian(ss_job *job, ss_arena *arena, const ss_structure *structure,
                             const ss_graph_edge *edges, size_t count, ss_laplacian *laplacian) {
    const size_t nodes = structure->soft_count;
    *laplacian = (ss_laplacian){.edges = edges, .edge_count = count};
    ss_graph *graph = &laplacian->graph;
    SS_TRY(ss_graph_from_edges(arena, nodes, edges, count, SS_CONDUCTING_EDGES, graph));
    SS_ALLOC(arena, laplacian->proxies, nodes);
    for (uint32_t node = 0; node < nodes; node++)
        laplacian->proxies[node] = node;
    SS_TRY(ss_job_poll(job));
    // Most of this is never touched.
    SS_ALLOC(arena, laplacian->boundary, count);
    for (const ss_graph_edge *edge = edges; edge < edges + count; edge++) {
        if ((edge->ends[0] < nodes) == (edge->ends[1] < nodes) || !ss_is_edge(edge)) continue;
        const int hard = edge->ends[0] < nodes;
        const uint32_t node = edge->ends[1 - hard];
        graph->anchors[node] += edge->weight;
        laplacian->boundary[laplacian->boundary_count++] = (ss_boundary_edge){
            node, (uint32_t)ss_block_of(structure, edge->ends[hard]), edge->weight};
    }
    return ss_parallel_job(job, nodes, 4096, merge_arcs, graph);
}
