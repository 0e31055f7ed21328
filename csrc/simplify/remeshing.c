// Splits the long edges that quadric error leaves on flat surface, and collapses back to the count.
#include "simplify/remeshing.h"

#include "base/sort.h"

enum { MOST_SPLIT_PASSES = 40, MOST_COLLAPSE_PASSES = 200, MOST_ROUNDS = 5, LAST_PASSES = 4 };
// Splitting adds at most this many times the faces that are asked for.
enum { MOST_GROWTH = 4 };
// In edges of an even mesh. Any more, and a flat mesh could end with too few faces.
static const float LONGEST_EDGE = 1.1F;

// Splits the edges that are longer than `limit`, longest first and one to a face.
static ss_status split_long_edges(ss_half_edges *mesh, const ss_triangle_tree *reference,
                                  float limit, size_t most_faces) {
    SS_SCRATCH(scratch);
    const size_t faces = mesh->list.face_count;
    ss_keyed *edges;
    bool *is_split;
    size_t count = 0;
    SS_ALLOC(scratch, edges, 3 * faces);
    for (uint32_t half = 0; half < 3 * faces; half++) {
        const float length = v3_length(ss_edge_vector(mesh, half));
        if (length > limit && ss_is_first_half(mesh, half))
            edges[count++] = (ss_keyed){~ss_float_bits(length), half};
    }
    SS_TRY(ss_sort_keyed(edges, count));
    SS_TRY(ss_reserve(mesh, 2 * count));
    SS_ALLOC(scratch, is_split, faces + 2 * count);
    // Edges under half the longest wait, so that all parts get their turn before `most_faces`.
    const float shortest = count ? ss_float_from_bits(~(uint32_t)edges[0].key) / 2 : 0;
    for (size_t i = 0; i < count && mesh->list.face_count < most_faces; i++) {
        if (ss_float_from_bits(~(uint32_t)edges[i].key) < shortest) break;
        const uint32_t half = edges[i].value, other = mesh->opposite[half];
        const uint32_t beyond = (other == SS_NONE ? half : other) / 3;
        if (is_split[half / 3] || is_split[beyond]) continue;
        is_split[half / 3] = is_split[beyond] = true;
        const vec3s middle =
            v3_madd(ss_tail_position(mesh, half), ss_edge_vector(mesh, half), 0.5F);
        ss_split_edge(mesh, half, ss_onto_reference(reference, middle, ss_edge_normal(mesh, half)));
    }
    return SS_OK;
}

static ss_status refine(ss_job *job, ss_half_edges *mesh, const ss_triangle_tree *reference,
                        float limit, size_t most_faces) {
    const size_t *count = &mesh->list.face_count;
    for (size_t pass = 0, before = 0; pass < MOST_SPLIT_PASSES; pass++) {
        if (*count == before || *count >= most_faces) break;
        before = *count;
        SS_TRY(ss_job_poll(job));
        ss_flip_to_shape(mesh);
        SS_TRY(split_long_edges(mesh, reference, limit, most_faces));
    }
    return SS_OK;
}

static ss_status coarsen(ss_job *job, ss_half_edges *mesh, const ss_triangle_tree *reference,
                         size_t faces) {
    const size_t *count = &mesh->list.face_count;
    for (int pass = 0, idle = 0; *count > faces && pass < MOST_COLLAPSE_PASSES && idle < 2;
         pass++) {
        const size_t before = *count;
        SS_TRY(ss_collapse_cheapest(mesh, reference, faces));
        ss_flip_to_shape(mesh);
        SS_TRY(pass % 2 ? ss_relax(job, mesh, reference) : ss_job_poll(job));
        idle = *count == before ? idle + 1 : 0;
    }
    return SS_OK;
}

ss_status ss_remesh(ss_job *job, ss_half_edges *mesh, const ss_triangles *reference, size_t faces) {
    SS_SCRATCH(scratch);
    const size_t most_faces = mesh->list.face_count + MOST_GROWTH * faces;
    const float limit = LONGEST_EDGE * ss_even_edge(ss_total_area(&mesh->list), faces);
    ss_triangle_tree tree;
    SS_TRY(ss_triangle_tree_build(job, scratch, reference->vertices, reference->vertex_count,
                                  (const int32_t *)reference->corners, reference->face_count,
                                  &tree));
    // Slivers, as on a finely cut cylinder, use up the room before all their edges are short.
    bool is_cut_short = true;
    for (int round = 0; round < MOST_ROUNDS && is_cut_short; round++) {
        SS_TRY(refine(job, mesh, &tree, limit, most_faces));
        is_cut_short = mesh->list.face_count >= most_faces;
        SS_TRY(coarsen(job, mesh, &tree, faces));
    }
    for (int pass = 0; pass < LAST_PASSES; pass++) {
        SS_TRY(ss_relax(job, mesh, &tree));
        ss_flip_to_shape(mesh);
    }
    return SS_OK;
}
