// Makes any triangle list manifold by cutting (Guéziec et al. 2001): half-edges are paired, and
// each fan of faces gets a vertex of its own.
#include "simplify/half_edges.h"

#include "base/sort.h"

// An edge of more faces than this pairs only those that are near in its list.
enum { LONGEST_SEARCH = 16 };

static ss_status sort_edges(const ss_half_edges *mesh, ss_keyed *edges) {
    const size_t halves = 3 * mesh->list.face_count;
    for (uint32_t half = 0; half < halves; half++)
        edges[half] = (ss_keyed){ss_pair_key(mesh->list.corners[half], ss_head(mesh, half)), half};
    return ss_sort_keyed(edges, halves);
}

static bool is_on_edge(const ss_keyed *edges, size_t count, size_t first, size_t other) {
    return other < count && other < first + LONGEST_SEARCH && edges[other].key == edges[first].key;
}

// Two faces back to back are what is left of a collapsed thin part. Without both, a closed surface
// is still closed.
static void remove_repeats(const ss_half_edges *mesh, const ss_keyed *edges, size_t count) {
    const uint32_t *corners = mesh->list.corners;
    for (size_t i = 0; i < count; i++) {
        const uint32_t half = edges[i].value;
        if (corners[half] == ss_head(mesh, half)) ss_remove_face(mesh, half / 3);
        for (size_t j = i + 1; corners[half] != SS_NONE && is_on_edge(edges, count, i, j); j++) {
            const uint32_t other = edges[j].value;
            if (ss_apex(mesh, other) != ss_apex(mesh, half) || other / 3 == half / 3) continue;
            if (corners[other] != corners[half]) ss_remove_face(mesh, half / 3);
            ss_remove_face(mesh, other / 3);
        }
    }
}

// Of several, a face goes on in the one that bends least, so a pinched tube stays in one piece.
static void pair_halves(const ss_half_edges *mesh, const ss_keyed *edges, size_t count) {
    const ss_triangles *list = &mesh->list;
    for (size_t i = 0; i < count; i++) {
        const uint32_t half = edges[i].value;
        if (list->corners[half] == SS_NONE || mesh->opposite[half] != SS_NONE) continue;
        const vec3s normal = ss_face_cross(list, half / 3);
        uint32_t best = SS_NONE;
        float flattest = -INFINITY;
        for (size_t j = i + 1; is_on_edge(edges, count, i, j); j++) {
            const uint32_t other = edges[j].value;
            if (list->corners[other] != ss_head(mesh, half) || mesh->opposite[other] != SS_NONE)
                continue;
            const float flatness = v3_dot(normal, v3_unit(ss_face_cross(list, other / 3)));
            if (flatness > flattest) best = other, flattest = flatness;
        }
        ss_pair_halves(mesh, half, best);
    }
}

static ss_status separate_fans(ss_arena *scratch, ss_half_edges *mesh) {
    const size_t halves = 3 * mesh->list.face_count;
    bool *is_visited, *is_taken;
    SS_ALLOC(scratch, is_visited, halves);
    SS_ALLOC(scratch, is_taken, mesh->list.vertex_count);
    for (uint32_t half = 0; half < halves; half++) {
        if (is_visited[half]) continue;
        const uint32_t shared = mesh->list.corners[half], start = ss_fan_start(mesh, half);
        uint32_t own = shared;
        if (is_taken[shared]) {
            SS_TRY(ss_reserve(mesh, 1));
            own = ss_add_vertex(mesh, mesh->list.vertices[shared]);
            mesh->spare--;
        }
        is_taken[shared] = true;
        SS_FOR_FAN (at, mesh, start)
            mesh->list.corners[at] = own, is_visited[at] = true;
    }
    return SS_OK;
}

// Two edges may still join the same two vertices. All but one get a vertex in the middle. A split
// renumbers the other edges of its faces, so those wait for the next round.
static ss_status split_doubled_edges(ss_half_edges *mesh, bool *has_split) {
    SS_SCRATCH(scratch);
    const size_t count = 3 * mesh->list.face_count;
    ss_keyed *edges;
    SS_ALLOC(scratch, edges, count);
    SS_TRY(sort_edges(mesh, edges));
    uint64_t last = UINT64_MAX;
    *has_split = false;
    for (size_t i = 0; i < count; i++) {
        const uint32_t half = edges[i].value;
        if (!ss_is_first_half(mesh, half) ||
            ss_pair_key(mesh->list.corners[half], ss_head(mesh, half)) != edges[i].key)
            continue;
        if (edges[i].key == last) {
            // Off the edge, which the other one keeps.
            const vec3s a = ss_tail_position(mesh, half),
                        b = mesh->list.vertices[ss_head(mesh, half)];
            const vec3s c = mesh->list.vertices[ss_apex(mesh, half)];
            SS_TRY(ss_reserve(mesh, 2));
            ss_split_edge(mesh, half, v3_barycentric(a, b, c, 0.45F, 0.1F));
            *has_split = true;
        }
        last = edges[i].key;
    }
    return SS_OK;
}

ss_status ss_make_manifold(ss_arena *arena, const ss_triangles *list, ss_half_edges *mesh) {
    SS_SCRATCH(scratch);
    const size_t halves = 3 * list->face_count;
    ss_keyed *edges;
    *mesh = (ss_half_edges){.list = *list, .arena = arena};
    SS_ALLOC(arena, mesh->list.vertices, list->vertex_count);
    SS_ALLOC(arena, mesh->list.corners, halves);
    SS_ALLOC(arena, mesh->opposite, halves);
    SS_ALLOC(scratch, edges, halves);
    memcpy(mesh->list.vertices, list->vertices, list->vertex_count * sizeof *list->vertices);
    memcpy(mesh->list.corners, list->corners, halves * sizeof *list->corners);
    memset(mesh->opposite, 0xFF, halves * sizeof *mesh->opposite);
    SS_TRY(sort_edges(mesh, edges));
    remove_repeats(mesh, edges, halves);
    pair_halves(mesh, edges, halves);
    SS_TRY(ss_compact(mesh));
    SS_TRY(separate_fans(scratch, mesh));
    for (bool has_split = true; has_split;)
        SS_TRY(split_doubled_edges(mesh, &has_split));
    return SS_OK;
}
