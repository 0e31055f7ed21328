// Catmull and Clark, "Recursively generated B-spline surfaces on arbitrary topological meshes";
// Loop, "Smooth subdivision surfaces based on triangles"; and for the limit positions Halstead,
// Kass and DeRose, "Efficient, fair interpolation using Catmull-Clark surfaces".
#include "geometry/subdivision_rules.h"

#include <math.h>

enum { ROWS_PER_POLL = 1 << 16 };

// Writes a table row by row, and merges the weights that a row gives to one source.
typedef struct {
    const ss_topology *topology;
    ss_stencils *table;
    uint32_t *slots; // By source: one past the place of its newest weight.
    uint32_t row, row_start, count;
} writer;

static ss_status open_writer(ss_arena *arena, const ss_topology *topology, size_t rows,
                             ss_stencils *table, writer *out) {
    const size_t bound = ss_rules_weight_bound(topology->mesh);
    *table = (ss_stencils){.input_count = topology->mesh->vertex_count, .output_count = rows};
    *out = (writer){.topology = topology, .table = table};
    SS_ALLOC(arena, table->starts, rows + 1);
    SS_ALLOC(arena, table->sources, bound);
    SS_ALLOC(arena, table->weights, bound);
    SS_ALLOC(arena, table->spans, rows + 1);
    SS_ALLOC(arena, out->slots, table->input_count);
    return SS_OK;
}

static inline void add(writer *out, uint32_t source, float weight) {
    if (out->slots[source] > out->row_start) {
        out->table->weights[out->slots[source] - 1] += weight;
        return;
    }
    out->table->sources[out->count] = source;
    out->table->weights[out->count] = weight;
    out->slots[source] = ++out->count;
}

// Makes `source`, which the row has, its last.
static void put_last(writer *out, uint32_t source) {
    ss_stencils *table = out->table;
    const uint32_t slot = out->slots[source] - 1, last = out->count - 1;
    const float weight = table->weights[slot];
    table->sources[slot] = table->sources[last];
    table->weights[slot] = table->weights[last];
    table->sources[last] = source;
    table->weights[last] = weight;
}

static bool repeats_weights(const writer *out) {
    const uint32_t length = out->count - out->row_start;
    bool same = out->row > 0 && out->row_start - out->table->starts[out->row - 1] == length;
    for (uint32_t k = out->row_start; same && k < out->count; k++)
        same = out->table->weights[k] == out->table->weights[k - length];
    return same;
}

static void end_row(writer *out) {
    out->table->span_count += !repeats_weights(out);
    out->table->spans[out->table->span_count] = out->row + 1;
    out->table->starts[++out->row] = out->row_start = out->count;
}

static void add_face_center(writer *out, uint32_t face, float weight) {
    const ss_polygons *mesh = out->topology->mesh;
    const float share = weight / (float)(mesh->starts[face + 1] - mesh->starts[face]);
    for (uint32_t corner = mesh->starts[face]; corner < mesh->starts[face + 1]; corner++)
        add(out, mesh->corners[corner], share);
}

// The corners round a vertex, and the rule that it follows.
typedef struct {
    enum { SMOOTH, CREASE, FIXED } rule;
    const uint32_t *corners;
    uint32_t valence;
    uint32_t crease_ends[2];
} ring;

static ring ring_of(const ss_topology *topology, uint32_t vertex, bool pinched) {
    const uint32_t start = topology->vertex_corners.starts[vertex];
    ring around = {.rule = FIXED,
                   .corners = topology->vertex_corners.members + start,
                   .valence = topology->vertex_corners.starts[vertex + 1] - start};
    if (pinched || around.valence < 2) return around;
    const ss_edge *creases[2] = {NULL, NULL};
    for (uint32_t k = 0; k < around.valence; k++) {
        const uint32_t sides[2] = {around.corners[k],
                                   ss_previous_corner(topology, around.corners[k])};
        for (int side = 0; side < 2; side++) {
            const ss_edge *edge = &topology->edges[topology->corner_edges[sides[side]]];
            if (!ss_is_crease(edge) || edge == creases[0] || edge == creases[1]) continue;
            if (creases[1]) return around;
            creases[creases[0] != NULL] = edge;
        }
    }
    if (!creases[0]) {
        around.rule = SMOOTH;
    } else if (creases[1] && creases[0]->face_count == creases[1]->face_count) {
        // Where a border meets a non-manifold edge, neither runs on through the vertex.
        around.rule = CREASE;
        for (int end = 0; end < 2; end++)
            around.crease_ends[end] = creases[end]->ends[creases[end]->ends[0] == vertex];
    }
    return around;
}

// Each neighbour is met once from either face of its edge, however those faces are wound.
static void add_neighbors(writer *out, const ring *around, float weight) {
    const ss_topology *topology = out->topology;
    const uint32_t *vertices = topology->mesh->corners;
    for (uint32_t k = 0; k < around->valence; k++) {
        add(out, vertices[ss_following_corner(topology, around->corners[k])], weight / 2);
        add(out, vertices[ss_previous_corner(topology, around->corners[k])], weight / 2);
    }
}

static void add_along_crease(writer *out, uint32_t vertex, const ring *around, float end_weight) {
    add(out, vertex, 1 - 2 * end_weight);
    add(out, around->crease_ends[0], end_weight);
    add(out, around->crease_ends[1], end_weight);
}

static float loop_neighbor_weight(uint32_t valence) {
    if (valence == 6) return 0.0625F;
    const double root = 0.375 + 0.25 * cos(2 * M_PI / valence);
    return (float)((0.625 - root * root) / valence);
}

static void add_vertex_point(writer *out, ss_scheme scheme, uint32_t vertex, bool pinched) {
    const ring around = ring_of(out->topology, vertex, pinched);
    const float n = (float)around.valence;
    if (around.rule == FIXED) {
        add(out, vertex, 1);
    } else if (around.rule == CREASE) {
        add_along_crease(out, vertex, &around, 0.125F);
    } else if (scheme == SS_LOOP) {
        const float weight = loop_neighbor_weight(around.valence);
        add_neighbors(out, &around, weight);
        add(out, vertex, 1 - n * weight);
    } else {
        add_neighbors(out, &around, 1 / (n * n));
        for (uint32_t k = 0; k < around.valence; k++)
            add_face_center(out, out->topology->corner_faces[around.corners[k]], 1 / (n * n));
        add(out, vertex, (n - 2) / n);
        // So that a high pole's small terms are not lost in a large sum.
        put_last(out, vertex);
    }
}

static void add_edge_point(writer *out, ss_scheme scheme, const ss_edge *edge) {
    const ss_topology *topology = out->topology;
    const float smooth_weight = scheme == SS_LOOP ? 0.375F : 0.25F;
    for (int end = 0; end < 2; end++)
        add(out, edge->ends[end], ss_is_crease(edge) ? 0.5F : smooth_weight);
    if (ss_is_crease(edge)) return;
    for (int side = 0; side < 2; side++) {
        const uint32_t corner = edge->corners[side];
        if (scheme == SS_LOOP)
            add(out, topology->mesh->corners[ss_previous_corner(topology, corner)], 0.125F);
        else
            add_face_center(out, topology->corner_faces[corner], 0.25F);
    }
}

uint64_t ss_rules_weight_bound(const ss_polygons *mesh) {
    uint64_t bound = mesh->vertex_count;
    for (size_t face = 0; face < mesh->face_count; face++) {
        // For each side: 1 weight in the face's row, and `sides` in an edge's and a vertex's row.
        // The vertex's own weight is already counted.
        const uint64_t sides = mesh->starts[face + 1] - mesh->starts[face];
        bound += 2 * sides * sides;
    }
    return bound;
}

ss_status ss_rules_round(ss_job *job, ss_arena *arena, const ss_topology *topology,
                         const bool *pinches, size_t pinch_count, ss_scheme scheme,
                         ss_stencils *out) {
    const size_t first_edge = topology->mesh->vertex_count;
    const size_t first_face = first_edge + topology->edge_count;
    const size_t rows = first_face + (scheme == SS_LOOP ? 0 : topology->mesh->face_count);
    writer table;
    SS_TRY(open_writer(arena, topology, rows, out, &table));
    for (uint32_t row = 0; row < rows; row++) {
        if (row % ROWS_PER_POLL == ROWS_PER_POLL - 1) SS_TRY(ss_job_poll(job));
        if (row < first_edge)
            add_vertex_point(&table, scheme, row, row < pinch_count && pinches[row]);
        else if (row < first_face)
            add_edge_point(&table, scheme, &topology->edges[row - first_edge]);
        else
            add_face_center(&table, (uint32_t)(row - first_face), 1);
        end_row(&table);
    }
    ss_arena_release(arena, table.slots);
    return SS_OK;
}

ss_status ss_rules_limit(ss_arena *arena, const ss_topology *quads, const bool *pinches,
                         ss_stencils *out) {
    writer table;
    SS_TRY(open_writer(arena, quads, quads->mesh->vertex_count, out, &table));
    for (uint32_t vertex = 0; vertex < quads->mesh->vertex_count; vertex++) {
        const ring around = ring_of(quads, vertex, pinches[vertex]);
        if (around.rule == FIXED) {
            add(&table, vertex, 1);
        } else if (around.rule == CREASE) {
            add_along_crease(&table, vertex, &around, 1.0F / 6);
        } else {
            const float n = (float)around.valence, unit = 1 / (n * (n + 5));
            add_neighbors(&table, &around, 4 * unit);
            for (uint32_t k = 0; k < around.valence; k++) {
                const uint32_t across =
                    ss_following_corner(quads, ss_following_corner(quads, around.corners[k]));
                add(&table, quads->mesh->corners[across], unit);
            }
            add(&table, vertex, n / (n + 5));
        }
        end_row(&table);
    }
    ss_arena_release(arena, table.slots);
    return SS_OK;
}
