// Takes out what a cloth solver would divide by: faces with no area, and edges with no length.
#include "simplify/remeshing.h"

#include "base/sort.h"

enum { MOST_PASSES = 8, WAYS = 61 };
// As ss_shape_quality has it; and a needle's shortest edge as a share of its longest.
static const float NO_SHAPE = 1e-5F, NEEDLE = 1e-3F;
// Of the way to the middle of a vertex's neighbours.
static const float NUDGE = 0.02F;

static bool is_degenerate(const ss_half_edges *mesh, uint32_t face) {
    return mesh->list.corners[3 * (size_t)face] != SS_NONE &&
           ss_shape_quality(ss_tail_position(mesh, 3 * face), ss_tail_position(mesh, 3 * face + 1),
                            ss_tail_position(mesh, 3 * face + 2), (vec3s){0}) < NO_SHAPE;
}

// Moves the tail of `half` toward the middle of its neighbours. Where those lie on a line, the
// vertex's number picks a way off it.
static void nudge(const ss_half_edges *mesh, uint32_t half) {
    const uint32_t vertex = mesh->list.corners[half], start = ss_fan_start(mesh, half);
    vec3s sum = {0};
    float length = 0, count = 0;
    SS_FOR_FAN (at, mesh, start) {
        const vec3s ahead = ss_edge_vector(mesh, at),
                    behind = ss_edge_vector(mesh, ss_previous_corner(at));
        sum = v3_add(sum, v3_sub(ahead, behind)), length += v3_length(ahead), count += 2;
    }
    sum = v3_madd(sum, v3_on_spiral((int)(vertex % WAYS), WAYS), length / 4);
    mesh->list.vertices[vertex] = v3_madd(mesh->list.vertices[vertex], sum, NUDGE / count);
}

// A cap loses its longest edge by a flip, and a needle its shortest by a collapse.
static void mend_face(const ss_half_edges *mesh, uint32_t face, bool may_flip, bool *marks) {
    uint32_t shortest = 3 * face, longest = shortest;
    float lengths[3];
    for (uint32_t k = 0; k < 3; k++) {
        lengths[k] = v3_length(ss_edge_vector(mesh, 3 * face + k));
        if (lengths[k] < lengths[shortest % 3]) shortest = 3 * face + k;
        if (lengths[k] > lengths[longest % 3]) longest = 3 * face + k;
    }
    const bool is_needle = lengths[shortest % 3] <= NEEDLE * lengths[longest % 3];
    if (is_needle && ss_can_collapse(mesh, shortest, marks))
        ss_collapse_edge(mesh, shortest, ss_tail_position(mesh, shortest));
    else if (!is_needle && may_flip && ss_can_flip(mesh, longest))
        ss_flip_edge(mesh, longest);
    else
        nudge(mesh, ss_previous_corner(longest));
}

static ss_status separate_coincident(const ss_half_edges *mesh, size_t *changes) {
    SS_SCRATCH(scratch);
    const ss_triangles *list = &mesh->list;
    uint32_t *starts;
    ss_keyed *hashed;
    SS_TRY(ss_find_fan_starts(scratch, mesh, &starts));
    SS_ALLOC(scratch, hashed, list->vertex_count);
    // Adding zero makes -0 the same bits as 0.
    for (uint32_t vertex = 0; vertex < list->vertex_count; vertex++)
        hashed[vertex] = (ss_keyed){v3_hash(glms_vec3_adds(list->vertices[vertex], 0)), vertex};
    SS_TRY(ss_sort_keyed(hashed, list->vertex_count));
    for (size_t i = 1; i < list->vertex_count; i++)
        if (hashed[i].key == hashed[i - 1].key) nudge(mesh, starts[hashed[i].value]), ++*changes;
    return SS_OK;
}

ss_status ss_remove_degenerates(ss_half_edges *mesh) {
    SS_SCRATCH(scratch);
    bool *marks;
    SS_ALLOC(scratch, marks, mesh->list.vertex_count);
    for (size_t pass = 0, changes = 1; pass < MOST_PASSES && changes; pass++) {
        changes = 0;
        // Two caps on one line would flip back and forth.
        for (uint32_t face = 0; face < mesh->list.face_count; face++)
            if (is_degenerate(mesh, face))
                mend_face(mesh, face, pass < MOST_PASSES / 2, marks), changes++;
        SS_TRY(ss_compact(mesh));
        SS_TRY(separate_coincident(mesh, &changes));
    }
    return SS_OK;
}
