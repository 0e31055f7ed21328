// A membrane from any weighted graph.
#include "bake/membrane.h"

#include "base/parallel.h"

// Sums the arcs of a node that lead to one place.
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

static void add_end(const ss_rig *rig, ss_membrane *membrane, uint32_t from, ss_arc arc) {
    const ss_graph *graph = &membrane->graph;
    if (from >= graph->count) return;
    if (arc.to < graph->count) {
        graph->arcs[graph->starts[from] + graph->degrees[from]++] = arc;
        return;
    }
    graph->anchors[from] += arc.weight;
    membrane->ties[membrane->tie_count++] =
        (ss_tie){from, (uint32_t)ss_block_of(rig, arc.to), arc.weight};
}

ss_status ss_membrane_from_bonds(ss_job *job, ss_arena *arena, const ss_rig *rig,
                                 const ss_bond *bonds, size_t count, ss_membrane *membrane) {
    const size_t nodes = rig->soft_count;
    *membrane = (ss_membrane){.graph.count = nodes, .bonds = bonds, .bond_count = count};
    ss_graph *graph = &membrane->graph;
    SS_ALLOC(arena, graph->starts, nodes + 1);
    SS_ALLOC(arena, graph->degrees, nodes);
    SS_ALLOC(arena, graph->anchors, nodes);
    SS_ALLOC(arena, membrane->stand_ins, nodes);
    for (uint32_t node = 0; node < nodes; node++)
        membrane->stand_ins[node] = node;
    size_t ties = 0;
    for (const ss_bond *bond = bonds; bond < bonds + count; bond++) {
        if (!ss_bond_holds(bond)) continue;
        ties += (bond->ends[0] < nodes) != (bond->ends[1] < nodes);
        if (bond->ends[0] >= nodes || bond->ends[1] >= nodes) continue;
        graph->starts[bond->ends[0] + 1]++;
        graph->starts[bond->ends[1] + 1]++;
    }
    SS_TRY(ss_job_poll(job));
    SS_ALLOC(arena, graph->arcs, ss_running_sum(graph->starts, nodes));
    SS_ALLOC(arena, membrane->ties, ties);
    for (const ss_bond *bond = bonds; bond < bonds + count; bond++) {
        if (!ss_bond_holds(bond)) continue;
        add_end(rig, membrane, bond->ends[0], (ss_arc){bond->ends[1], bond->weight});
        add_end(rig, membrane, bond->ends[1], (ss_arc){bond->ends[0], bond->weight});
    }
    return ss_parallel_job(job, nodes, 4096, merge_arcs, graph);
}
