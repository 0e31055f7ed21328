#include "simplify/parts.h"

#include "geometry/sets.h"

// The mean cosine of the slope of a level sheet. A hemisphere has 0.5.
static const double LEVEL = 0.6;

typedef struct {
    double area, volume;
    vec3s vector_area;
    vec3s anchor; // one of its vertices, so that the volume keeps its digits
    bool is_open;
} part;

typedef struct {
    size_t count;
    uint32_t *of_vertex;
    part *all;
} part_table;

static part *part_at(const part_table *parts, const ss_half_edges *mesh, size_t half) {
    return &parts->all[parts->of_vertex[mesh->list.corners[half]]];
}

static ss_status measure_parts(ss_arena *arena, const ss_half_edges *mesh, part_table *parts) {
    const ss_triangles *list = &mesh->list;
    SS_TRY(ss_sets_new(arena, list->vertex_count, &parts->of_vertex));
    for (uint32_t half = 0; half < 3 * list->face_count; half++)
        ss_sets_join(parts->of_vertex, list->corners[half], ss_head(mesh, half));
    parts->count = ss_sets_number(parts->of_vertex, list->vertex_count);
    SS_ALLOC(arena, parts->all, parts->count);
    for (size_t vertex = 0; vertex < list->vertex_count; vertex++)
        parts->all[parts->of_vertex[vertex]].anchor = list->vertices[vertex];
    for (uint32_t half = 0; half < 3 * list->face_count; half++) {
        part *own = part_at(parts, mesh, half);
        own->is_open |= mesh->opposite[half] == SS_NONE;
        if (half % 3) continue;
        const vec3s cross = ss_face_cross(list, half / 3);
        own->area += v3_length(cross) / 2;
        own->vector_area = v3_madd(own->vector_area, cross, 0.5F);
        own->volume += v3_dot(cross, v3_sub(ss_tail_position(mesh, half), own->anchor)) / 6;
    }
    return SS_OK;
}

ss_status ss_remove_small_parts(ss_half_edges *mesh, double share) {
    SS_SCRATCH(scratch);
    part_table parts;
    SS_TRY(measure_parts(scratch, mesh, &parts));
    const part *largest = parts.all;
    double total = 0;
    for (const part *own = parts.all; own < parts.all + parts.count; own++) {
        total += own->area;
        if (own->area > largest->area) largest = own;
    }
    for (size_t face = 0; face < mesh->list.face_count; face++) {
        const part *own = part_at(&parts, mesh, 3 * face);
        if (own != largest && own->area <= share * total) ss_remove_face(mesh, face);
    }
    return ss_compact(mesh);
}

ss_status ss_count_parts(const ss_half_edges *mesh, size_t *count) {
    SS_SCRATCH(scratch);
    part_table parts;
    SS_TRY(measure_parts(scratch, mesh, &parts));
    *count = parts.count;
    return SS_OK;
}

// Swapping corners 1 and 2 swaps half-edges 0 and 2.
static uint32_t reversed(uint32_t half) {
    return half == SS_NONE ? SS_NONE : half + 2 - 2 * (half % 3);
}

// Its whole part must be turned.
static void turn_over(const ss_half_edges *mesh, size_t face) {
    uint32_t *corners = mesh->list.corners + 3 * face, *opposite = mesh->opposite + 3 * face;
    const uint32_t second = corners[1], first_opposite = opposite[0];
    corners[1] = corners[2], corners[2] = second;
    opposite[0] = reversed(opposite[2]), opposite[1] = reversed(opposite[1]);
    opposite[2] = reversed(first_opposite);
}

ss_status ss_orient_parts(ss_half_edges *mesh, bool removes_cavities) {
    SS_SCRATCH(scratch);
    part_table parts;
    SS_TRY(measure_parts(scratch, mesh, &parts));
    for (size_t face = 0; face < mesh->list.face_count; face++) {
        const part *own = part_at(&parts, mesh, 3 * face);
        if (!own->is_open && own->volume < 0)
            (removes_cavities ? ss_remove_face : turn_over)(mesh, face);
    }
    return ss_compact(mesh);
}

ss_status ss_turn_sheets_up(ss_half_edges *mesh, vec3s up) {
    SS_SCRATCH(scratch);
    part_table parts;
    SS_TRY(measure_parts(scratch, mesh, &parts));
    for (size_t face = 0; face < mesh->list.face_count; face++) {
        const part *own = part_at(&parts, mesh, 3 * face);
        if (v3_dot(own->vector_area, up) < -LEVEL * own->area) turn_over(mesh, face);
    }
    return SS_OK;
}

// With a fan round a new vertex, which no edge can be in the way of.
static ss_status fill_hole(ss_half_edges *mesh, const uint32_t *rim, size_t count) {
    SS_TRY(ss_reserve(mesh, count));
    const vec3s anchor = ss_tail_position(mesh, rim[0]);
    vec3s sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = v3_add(sum, v3_sub(ss_tail_position(mesh, rim[i]), anchor));
    const uint32_t middle = ss_add_vertex(mesh, v3_madd(anchor, sum, 1 / (float)count));
    const uint32_t first = 3 * (uint32_t)mesh->list.face_count;
    for (size_t i = 0; i < count; i++)
        ss_pair_halves(
            mesh, rim[i],
            ss_add_face(mesh, ss_head(mesh, rim[i]), mesh->list.corners[rim[i]], middle));
    for (uint32_t i = 0; i < count; i++)
        ss_pair_halves(mesh, first + 3 * i + 2, first + 3 * (uint32_t)((i + 1) % count) + 1);
    return SS_OK;
}

ss_status ss_fill_holes(ss_half_edges *mesh, float longest) {
    SS_SCRATCH(scratch);
    const size_t vertex_count = mesh->list.vertex_count;
    part_table parts;
    uint32_t *starts, *rim;
    SS_TRY(measure_parts(scratch, mesh, &parts));
    SS_TRY(ss_find_fan_starts(scratch, mesh, &starts));
    SS_ALLOC(scratch, rim, vertex_count);
    for (uint32_t first = 0; first < vertex_count; first++) {
        if (starts[first] == SS_NONE || mesh->opposite[starts[first]] != SS_NONE) continue;
        size_t count = 0;
        double length = 0;
        for (uint32_t at = first; starts[at] != SS_NONE; at = ss_head(mesh, rim[count++])) {
            rim[count] = starts[at], starts[at] = SS_NONE;
            length += v3_length(ss_edge_vector(mesh, rim[count]));
        }
        // The outline of a flat part is at least 3.5 times the root of its area.
        if (length < longest && length * length < part_at(&parts, mesh, rim[0])->area)
            SS_TRY(fill_hole(mesh, rim, count));
    }
    return SS_OK;
}
