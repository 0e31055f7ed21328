// Assembles the cotangent Laplacian of a mesh's links.
#include "bake/laplacian.h"

#include "base/parallel.h"
#include "geometry/raster.h"

// Added to the lengths of a sliver, which bounds its cotangents (Sharp and Crane, "A Laplacian for
// Nonmanifold Triangle Meshes", 2020). In spacings.
static const double MOLLIFIER = 1e-3;
// The weight that joins samples where a part is too thin for any triangle.
static const float WEAK_EDGE = 1e-3F;

// Half the cotangent of the angle across each edge; edge k runs from corner k to the next.
static void cotangent_weights(const vec3s *positions, const uint32_t corners[3], float weights[3]) {
    double sides[3], slack = INFINITY;
    for (int k = 0; k < 3; k++)
        sides[k] = v3_distance(positions[corners[k]], positions[corners[(k + 1) % 3]]);
    for (int k = 0; k < 3; k++)
        slack = ss_lesser(sides[0] + sides[1] + sides[2] - 2 * sides[k], slack);
    const double added = slack < MOLLIFIER ? MOLLIFIER - slack : 0;
    const double a = sides[0] + added, b = sides[1] + added, c = sides[2] + added;
    const double scale = 0.5 / sqrt((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c));
    weights[0] = (float)((b * b + c * c - a * a) * scale);
    weights[1] = (float)((a * a + c * c - b * b) * scale);
    weights[2] = (float)((a * a + b * b - c * c) * scale);
}

enum { GRAIN = 4096 };

// A link with proxies at its corners, or a weak edge as a triangle with only one weight.
typedef struct {
    uint32_t corners[3];
    float weights[3];
} face;

typedef struct {
    const ss_structure *structure;
    ss_laplacian *laplacian;
    face *faces;
    size_t face_count;
    size_t *first_weak, *first_boundary; // for each range of nodes, and one more
    uint32_t *corners, *first_corners;   // of the faces, node by node
    uint32_t *boundary_counts;           // for each node: they follow its arcs
} assembly;

static uint32_t proxy(const ss_laplacian *laplacian, uint32_t surfel) {
    return surfel < laplacian->graph.count ? laplacian->proxies[surfel] : surfel;
}

// Two samples that are joined twice bound a polygon with no triangle, and get a weak edge. Counts
// those, and lists them unless `weak_edges` is NULL.
static size_t list_weak_edges(const assembly *into, size_t begin, size_t end, face *weak_edges) {
    const ss_structure *structure = into->structure;
    size_t count = 0;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t *joins =
            structure->samples->joins + 4 * (size_t)structure->sample_of[surfel];
        for (int k = 0; k < 4; k++) {
            if (joins[k] == SS_NONE || joins[k] / 4 != joins[(k + 1) % 4] / 4) continue;
            if (weak_edges) {
                const uint32_t other = proxy(into->laplacian, structure->surfel_of[joins[k] / 4]);
                weak_edges[count] =
                    (face){{into->laplacian->proxies[surfel], other, other}, {WEAK_EDGE}};
            }
            count++;
        }
    }
    return count;
}

// A hard twin if there is one, as they come last.
static uint32_t last_twin(const ss_structure *structure, uint32_t surfel) {
    const uint32_t sample = structure->sample_of[surfel];
    for (uint32_t twin = ss_next_twin(structure->samples, sample); twin != sample;
         twin = ss_next_twin(structure->samples, twin))
        if (structure->surfel_of[twin] > surfel) surfel = structure->surfel_of[twin];
    return surfel;
}

static void find_proxies(void *context, size_t begin, size_t end) {
    const assembly *into = context;
    for (size_t surfel = begin; surfel < end; surfel++)
        into->laplacian->proxies[surfel] = last_twin(into->structure, (uint32_t)surfel);
    into->first_weak[begin / GRAIN + 1] = list_weak_edges(into, begin, end, NULL);
}

static void weigh_weak_edges(void *context, size_t begin, size_t end) {
    const assembly *into = context;
    const size_t *range = into->first_weak + begin / GRAIN;
    if (range[0] < range[1])
        list_weak_edges(into, begin, end, into->faces + into->structure->links.count + range[0]);
}

static void weigh_links(void *context, size_t begin, size_t end) {
    const assembly *into = context;
    for (size_t link = begin; link < end; link++) {
        const uint32_t *corners = into->structure->links.triangles + 3 * link;
        cotangent_weights(into->structure->positions, corners, into->faces[link].weights);
        for (int k = 0; k < 3; k++)
            into->faces[link].corners[k] = proxy(into->laplacian, corners[k]);
    }
}

static ss_status list_corners(ss_arena *scratch, assembly *into) {
    const size_t nodes = into->laplacian->graph.count;
    SS_ALLOC(scratch, into->first_corners, nodes + 2);
    uint32_t *cursors = into->first_corners + 1;
    const face *faces = into->faces;
    for (size_t f = 0; f < into->face_count; f++)
        for (int k = 0; k < 3; k++)
            if (faces[f].corners[k] < nodes) cursors[faces[f].corners[k] + 1]++;
    SS_ALLOC(scratch, into->corners, ss_running_sum32(cursors, nodes));
    for (uint32_t f = 0; f < into->face_count; f++)
        for (uint32_t k = 0; k < 3; k++)
            if (faces[f].corners[k] < nodes)
                into->corners[cursors[faces[f].corners[k]]++] = 4 * f + k;
    return SS_OK;
}

// Moves the arcs that lead to hard surfels behind the others, and returns how many there are.
static uint32_t split_off_boundary(const ss_graph *graph, size_t node) {
    ss_arc *row = graph->arcs + graph->starts[node];
    uint32_t boundary = 0;
    for (uint32_t k = graph->degrees[node]; k-- > 0;) {
        const ss_arc arc = row[k];
        if (arc.to < graph->count) continue;
        row[k] = row[--graph->degrees[node]];
        row[graph->degrees[node]] = arc;
        graph->anchors[node] += arc.weight;
        boundary++;
    }
    return boundary;
}

static void gather_arcs(void *context, size_t begin, size_t end) {
    static const uint8_t AFTER[] = {1, 2, 0}, BEFORE[] = {2, 0, 1};
    const assembly *into = context;
    const ss_graph *graph = &into->laplacian->graph;
    ss_arc_memory memory = {0};
    size_t start = 2 * (size_t)into->first_corners[begin], boundary = 0;
    for (uint32_t node = (uint32_t)begin; node < end; node++) {
        ss_arc *row = graph->arcs + start;
        uint32_t degree = 0;
        bool at_boundary = false;
        for (size_t i = into->first_corners[node], last = into->first_corners[node + 1]; i < last;
             i++) {
            const face *around = &into->faces[into->corners[i] / 4];
            const uint32_t k = into->corners[i] % 4;
            const ss_arc out = {around->corners[AFTER[k]], around->weights[k]};
            const ss_arc back = {around->corners[BEFORE[k]], around->weights[BEFORE[k]]};
            degree = ss_add_arc(memory, row, degree, node, out);
            degree = ss_add_arc(memory, row, degree, node, back);
            at_boundary |= (out.to >= graph->count) | (back.to >= graph->count);
        }
        graph->starts[node] = start;
        graph->degrees[node] = degree;
        if (at_boundary) boundary += into->boundary_counts[node] = split_off_boundary(graph, node);
        start += degree;
    }
    into->first_boundary[begin / GRAIN + 1] = boundary;
}

static void gather_boundary(void *context, size_t begin, size_t end) {
    const assembly *into = context;
    const ss_graph *graph = &into->laplacian->graph;
    ss_boundary_edge *edge = into->laplacian->boundary + into->first_boundary[begin / GRAIN];
    for (uint32_t node = (uint32_t)begin; node < end; node++) {
        for (size_t k = 0; k < into->boundary_counts[node]; k++) {
            const ss_arc arc = graph->arcs[graph->starts[node] + graph->degrees[node] + k];
            *edge++ = (ss_boundary_edge){node, (uint32_t)ss_block_of(into->structure, arc.to),
                                         arc.weight};
        }
    }
}

ss_status ss_cotangent_laplacian(ss_job *job, ss_arena *arena, const ss_structure *structure,
                                 ss_laplacian *laplacian) {
    *laplacian = (ss_laplacian){.graph.count = structure->soft_count};
    SS_SCRATCH(scratch);
    assembly into = {.structure = structure, .laplacian = laplacian};
    const size_t nodes = laplacian->graph.count, ranges = ss_range_count(nodes, GRAIN);
    SS_ALLOC(arena, laplacian->proxies, nodes);
    SS_ALLOC(scratch, into.first_weak, ranges + 1);
    SS_TRY(ss_parallel_job(job, nodes, GRAIN, find_proxies, &into));
    into.face_count = structure->links.count + ss_running_sum(into.first_weak, ranges);
    if (into.face_count > UINT32_MAX / 4)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the soft surface has too many links; use fewer surfels");
    SS_ALLOC(scratch, into.faces, into.face_count);
    SS_TRY(ss_parallel_job(job, structure->links.count, GRAIN, weigh_links, &into));
    SS_TRY(ss_parallel_job(job, nodes, GRAIN, weigh_weak_edges, &into));
    SS_TRY(list_corners(scratch, &into));

    SS_ALLOC(arena, laplacian->graph.starts, nodes);
    SS_ALLOC(arena, laplacian->graph.degrees, nodes);
    SS_ALLOC(arena, laplacian->graph.anchors, nodes);
    SS_ALLOC(arena, laplacian->graph.arcs, 2 * (size_t)into.first_corners[nodes]);
    SS_ALLOC(scratch, into.first_boundary, ranges + 1);
    SS_ALLOC(scratch, into.boundary_counts, nodes);
    SS_TRY(ss_parallel_job(job, nodes, GRAIN, gather_arcs, &into));
    laplacian->boundary_count = ss_running_sum(into.first_boundary, ranges);
    SS_ALLOC(arena, laplacian->boundary, laplacian->boundary_count);
    return ss_parallel_job(job, nodes, GRAIN, gather_boundary, &into);
}
