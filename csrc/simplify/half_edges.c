#include "simplify/half_edges.h"

#include <string.h>

static ss_status regrow(ss_arena *arena, void *pointer, size_t used, size_t count, size_t size) {
    void *old, *grown = ss_arena_alloc(arena, count, size);
    if (!grown) return SS_NO_MEMORY;
    memcpy(&old, pointer, sizeof old);
    if (used) memcpy(grown, old, used * size);
    ss_arena_release(arena, old);
    memcpy(pointer, &grown, sizeof grown);
    return SS_OK;
}

ss_status ss_reserve(ss_half_edges *mesh, size_t more) {
    if (more <= mesh->spare) return SS_OK;
    ss_triangles *list = &mesh->list;
    const size_t faces = list->face_count, face_size = 3 * sizeof(uint32_t);
    more += faces / 4;
    if (faces + more > INT32_MAX / 2) return SS_NO_MEMORY;
    SS_TRY(regrow(mesh->arena, &list->vertices, list->vertex_count, list->vertex_count + more,
                  sizeof(vec3s)));
    SS_TRY(regrow(mesh->arena, &list->corners, faces, faces + more, face_size));
    SS_TRY(regrow(mesh->arena, &mesh->opposite, faces, faces + more, face_size));
    mesh->spare = more;
    return SS_OK;
}

ss_status ss_compact(ss_half_edges *mesh) {
    SS_SCRATCH(scratch);
    ss_triangles *list = &mesh->list;
    uint32_t *vertices, *halves, vertex_count = 0, half_count = 0;
    SS_ALLOC(scratch, vertices, list->vertex_count);
    SS_ALLOC(scratch, halves, 3 * list->face_count);
    for (size_t half = 0; half < 3 * list->face_count; half++)
        if (list->corners[half] != SS_NONE)
            halves[half] = half_count++, vertices[list->corners[half]] = 1;
    for (size_t vertex = 0; vertex < list->vertex_count; vertex++) {
        if (!vertices[vertex]) continue;
        list->vertices[vertex_count] = list->vertices[vertex];
        vertices[vertex] = vertex_count++;
    }
    for (size_t half = 0; half < 3 * list->face_count; half++) {
        if (list->corners[half] == SS_NONE) continue;
        const uint32_t other = mesh->opposite[half];
        list->corners[halves[half]] = vertices[list->corners[half]];
        mesh->opposite[halves[half]] = other == SS_NONE ? SS_NONE : halves[other];
    }
    list->vertex_count = vertex_count, list->face_count = half_count / 3;
    return SS_OK;
}

ss_status ss_find_fan_starts(ss_arena *arena, const ss_half_edges *mesh, uint32_t **starts) {
    SS_ALLOC(arena, *starts, mesh->list.vertex_count);
    for (uint32_t half = 0; half < 3 * mesh->list.face_count; half++)
        (*starts)[mesh->list.corners[half]] = half;
    for (uint32_t half = 0; half < 3 * mesh->list.face_count; half++)
        if (mesh->opposite[half] == SS_NONE) (*starts)[mesh->list.corners[half]] = half;
    return SS_OK;
}

uint32_t ss_add_vertex(ss_half_edges *mesh, vec3s position) {
    mesh->list.vertices[mesh->list.vertex_count] = position;
    return (uint32_t)mesh->list.vertex_count++;
}

uint32_t ss_add_face(ss_half_edges *mesh, uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t first = 3 * (uint32_t)mesh->list.face_count++, corners[] = {a, b, c};
    for (uint32_t k = 0; k < 3; k++)
        mesh->list.corners[first + k] = corners[k], mesh->opposite[first + k] = SS_NONE;
    mesh->spare--;
    return first;
}

// `half` then ends at `middle`. Returns the half-edge that goes on from there.
static uint32_t split_face(ss_half_edges *mesh, uint32_t half, uint32_t middle) {
    const uint32_t next = ss_next_corner(half);
    const uint32_t added = ss_add_face(mesh, middle, ss_head(mesh, half), ss_apex(mesh, half));
    ss_pair_halves(mesh, added + 1, mesh->opposite[next]);
    ss_pair_halves(mesh, added + 2, next);
    mesh->list.corners[next] = middle;
    return added;
}

void ss_split_edge(ss_half_edges *mesh, uint32_t half, vec3s position) {
    const uint32_t middle = ss_add_vertex(mesh, position), other = mesh->opposite[half];
    const uint32_t onward = split_face(mesh, half, middle);
    if (other == SS_NONE) return;
    ss_pair_halves(mesh, half, split_face(mesh, other, middle));
    ss_pair_halves(mesh, other, onward);
}

bool ss_can_flip(const ss_half_edges *mesh, uint32_t half) {
    if (mesh->opposite[half] == SS_NONE) return false;
    const uint32_t far = ss_apex(mesh, mesh->opposite[half]);
    const uint32_t start = ss_fan_start(mesh, ss_previous_corner(half));
    SS_FOR_FAN (at, mesh, start)
        if (ss_head(mesh, at) == far || ss_apex(mesh, at) == far) return false;
    return far != ss_apex(mesh, half);
}

void ss_flip_edge(const ss_half_edges *mesh, uint32_t half) {
    const uint32_t sides[] = {half, mesh->opposite[half]};
    uint32_t tails[2], apexes[2], after[2], before[2];
    for (int k = 0; k < 2; k++) {
        tails[k] = mesh->list.corners[sides[k]], apexes[k] = ss_apex(mesh, sides[k]);
        after[k] = mesh->opposite[ss_next_corner(sides[k])];
        before[k] = mesh->opposite[ss_previous_corner(sides[k])];
    }
    for (int k = 0; k < 2; k++) {
        const uint32_t next = ss_next_corner(sides[k]), previous = ss_previous_corner(sides[k]);
        mesh->list.corners[sides[k]] = apexes[1 - k];
        mesh->list.corners[next] = apexes[k];
        mesh->list.corners[previous] = tails[k];
        ss_pair_halves(mesh, next, before[k]);
        ss_pair_halves(mesh, previous, after[1 - k]);
    }
}

// Sets the marks of a vertex's neighbours, and returns how many of them changed.
static size_t mark_ring(const ss_half_edges *mesh, uint32_t start, bool *marks, bool value) {
    size_t changed = 0;
    SS_FOR_FAN (at, mesh, start) {
        const uint32_t ends[] = {ss_head(mesh, at), ss_apex(mesh, at)};
        for (int k = 0; k < 2; k++)
            changed += marks[ends[k]] != value, marks[ends[k]] = value;
    }
    return changed;
}

bool ss_can_collapse(const ss_half_edges *mesh, uint32_t half, bool *marks) {
    const uint32_t tail = ss_fan_start(mesh, half), head = ss_fan_start(mesh, ss_next_corner(half));
    const bool is_border = mesh->opposite[half] == SS_NONE;
    if (!is_border && mesh->opposite[tail] == SS_NONE && mesh->opposite[head] == SS_NONE)
        return false;
    mark_ring(mesh, tail, marks, true);
    const size_t shared = mark_ring(mesh, head, marks, false);
    const size_t tail_only = mark_ring(mesh, tail, marks, false);
    const size_t around_head = mark_ring(mesh, head, marks, true);
    mark_ring(mesh, head, marks, false);
    // With no neighbours but the apexes and each other, they are of a lone triangle or tetrahedron.
    return shared == (is_border ? 1 : 2) && (tail_only > 1 || around_head > shared + 1);
}

size_t ss_collapse_edge(const ss_half_edges *mesh, uint32_t half, vec3s position) {
    const uint32_t kept = mesh->list.corners[half], sides[] = {half, mesh->opposite[half]};
    const uint32_t start = ss_fan_start(mesh, ss_next_corner(half));
    SS_FOR_FAN (at, mesh, start)
        mesh->list.corners[at] = kept;
    mesh->list.vertices[kept] = position;
    size_t gone = 0;
    for (; gone < 2 && sides[gone] != SS_NONE; gone++) {
        const uint32_t after = mesh->opposite[ss_next_corner(sides[gone])];
        const uint32_t before = mesh->opposite[ss_previous_corner(sides[gone])];
        ss_remove_face(mesh, sides[gone] / 3);
        ss_pair_halves(mesh, after, before);
    }
    return gone;
}
