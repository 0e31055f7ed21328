#include "bake/membrane.h"

#include <string.h>

// Added to the lengths of a sliver, which bounds its cotangents (Sharp and Crane, "A Laplacian for
// Nonmanifold Triangle Meshes", 2020). In spacings.
static const double MOLLIFIER = 1e-3;
// Holds samples together where a part is too thin for any triangle.
static const float THREAD = 1e-3F;

// Half the cotangent of the angle across each edge; edge k runs from corner k to the next.
static void cotangent_weights(const vec3s *positions, const uint32_t corners[3], float weights[3]) {
    double sides[3], slack = INFINITY;
    for (int k = 0; k < 3; k++)
        sides[k] = v3_distance(positions[corners[k]], positions[corners[(k + 1) % 3]]);
    for (int k = 0; k < 3; k++)
        slack = fmin(slack, sides[0] + sides[1] + sides[2] - 2 * sides[k]);
    const double added = slack < MOLLIFIER ? MOLLIFIER - slack : 0;
    const double a = sides[0] + added, b = sides[1] + added, c = sides[2] + added;
    const double scale = 0.5 / sqrt((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c));
    weights[0] = (float)((b * b + c * c - a * a) * scale);
    weights[1] = (float)((a * a + c * c - b * b) * scale);
    weights[2] = (float)((a * a + b * b - c * c) * scale);
}

typedef struct {
    const ss_rig *rig;
    ss_membrane *membrane;
    size_t *cursors; // while there are no arcs yet, the count of the node before
} assembly;

static inline void add_edge(const assembly *into, uint32_t a, uint32_t b, float weight) {
    ss_membrane *membrane = into->membrane;
    const size_t nodes = membrane->graph.count;
    const uint32_t ends[2] = {a < nodes ? membrane->stand_ins[a] : a,
                              b < nodes ? membrane->stand_ins[b] : b};
    for (int k = 0; k < 2; k++) {
        const uint32_t from = ends[k], to = ends[1 - k];
        if (from >= nodes) continue;
        if (!membrane->graph.arcs) {
            ++*(to < nodes ? &into->cursors[from + 1] : &membrane->tie_count);
        } else if (to < nodes) {
            membrane->graph.arcs[into->cursors[from]++] = (ss_arc){to, weight};
        } else {
            membrane->graph.anchors[from] += weight;
            membrane->ties[membrane->tie_count++] =
                (ss_tie){from, (uint32_t)ss_block_of(into->rig, to), weight};
        }
    }
}

static void add_edges(const assembly *into) {
    const ss_rig *rig = into->rig;
    for (size_t link = 0; link < rig->link_count; link++) {
        const uint32_t *corners = rig->links + 3 * link;
        float weights[3] = {0};
        if (into->membrane->graph.arcs) cotangent_weights(rig->positions, corners, weights);
        for (int k = 0; k < 3; k++)
            add_edge(into, corners[k], corners[(k + 1) % 3], weights[k]);
    }
    // Two samples that are joined twice over bound a polygon with no triangle.
    for (uint32_t surfel = 0; surfel < rig->soft_count; surfel++) {
        const uint32_t *joins = rig->samples->joins + 4 * (size_t)rig->sample_of[surfel];
        for (int k = 0; k < 4; k++)
            if (joins[k] != SS_NONE && joins[k] / 4 == joins[(k + 1) % 4] / 4)
                add_edge(into, surfel, rig->surfel_of[joins[k] / 4], THREAD);
    }
}

// A hard twin if there is one, as they come last.
static uint32_t last_twin(const ss_rig *rig, uint32_t surfel) {
    const uint32_t sample = rig->sample_of[surfel];
    for (uint32_t twin = ss_next_twin(rig->samples, sample); twin != sample;
         twin = ss_next_twin(rig->samples, twin))
        if (rig->surfel_of[twin] > surfel) surfel = rig->surfel_of[twin];
    return surfel;
}

ss_status ss_membrane_build(ss_arena *arena, const ss_rig *rig, ss_membrane *membrane) {
    const size_t nodes = rig->soft_count;
    *membrane = (ss_membrane){.graph.count = nodes};
    SS_ALLOC(arena, membrane->stand_ins, nodes);
    SS_ALLOC(arena, membrane->graph.starts, nodes + 2);
    SS_ALLOC(arena, membrane->graph.anchors, nodes);
    for (uint32_t surfel = 0; surfel < nodes; surfel++)
        membrane->stand_ins[surfel] = last_twin(rig, surfel);
    const assembly into = {rig, membrane, membrane->graph.starts + 1};
    add_edges(&into);
    for (size_t node = 0; node < nodes; node++)
        into.cursors[node + 1] += into.cursors[node];
    SS_ALLOC(arena, membrane->ties, membrane->tie_count);
    SS_ALLOC(arena, membrane->graph.arcs, into.cursors[nodes]);
    membrane->tie_count = 0;
    add_edges(&into);
    return ss_graph_compact(&membrane->graph);
}

void ss_nearest_blocks(const ss_membrane *membrane, const uint8_t *channels, int channel,
                       uint32_t *queue, uint32_t *nearest) {
    const ss_graph *graph = &membrane->graph;
    memset(nearest, 0xFF, graph->count * sizeof *nearest);
    size_t count = 0;
    for (const ss_tie *tie = membrane->ties; tie < membrane->ties + membrane->tie_count; tie++) {
        if (nearest[tie->node] != SS_NONE || (channels && channels[tie->block] != channel))
            continue;
        nearest[tie->node] = tie->block;
        queue[count++] = tie->node;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t k = graph->starts[queue[i]]; k < graph->starts[queue[i] + 1]; k++) {
            const uint32_t next = graph->arcs[k].to;
            if (nearest[next] != SS_NONE) continue;
            nearest[next] = nearest[queue[i]];
            queue[count++] = next;
        }
    }
}
