// Checks a control mesh, and splits its faces round by round.
#include "geometry/subdivision.h"

#include "geometry/subdivision_rules.h"

#include <string.h>

// Together these keep every index, and every place in a table, within 32 bits.
enum { MAX_VERTICES = 100000000, MAX_FACES = 50000000, MAX_WEIGHTS = 600000000 };

static ss_status check_faces(ss_job *job, const ss_polygons *mesh, uint32_t only_sides,
                             const char *otherwise) {
    if (mesh->vertex_count > MAX_VERTICES || mesh->face_count > MAX_FACES)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "subdivision takes at most %d vertices and %d faces; split the mesh",
                       MAX_VERTICES, MAX_FACES);
    if (mesh->starts[0] != 0) return SS_FAIL(job, SS_BAD_INPUT, "face 0 must start at corner 0");
    for (size_t face = 0; face < mesh->face_count; face++) {
        const int64_t sides = (int64_t)mesh->starts[face + 1] - mesh->starts[face];
        if (sides < 3)
            return SS_FAIL(job, SS_BAD_INPUT, "faces[%zu] has fewer than 3 corners", face);
        if (only_sides && sides != only_sides)
            return SS_FAIL(job, SS_BAD_INPUT, "faces[%zu] has %lld corners, but %s", face,
                           (long long)sides, otherwise);
    }
    for (size_t face = 0; face < mesh->face_count; face++)
        for (uint32_t corner = mesh->starts[face]; corner < mesh->starts[face + 1]; corner++)
            if (mesh->corners[corner] >= mesh->vertex_count)
                return SS_FAIL(job, SS_BAD_INPUT,
                               "faces[%zu] names vertex %u, but there are only %zu vertices", face,
                               mesh->corners[corner], mesh->vertex_count);
    return SS_OK;
}

static ss_status check_growth(ss_job *job, const ss_polygons *control, ss_scheme scheme,
                              int rounds) {
    if (rounds == 0) return SS_OK;
    const uint64_t after_one =
        scheme == SS_LOOP ? 4 * control->face_count : control->starts[control->face_count];
    const uint64_t faces = after_one << 2 * (rounds - 1);
    if (faces > MAX_FACES)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "%d rounds would make %llu faces, and the limit is %d; use fewer rounds",
                       rounds, (unsigned long long)faces, MAX_FACES);
    if (ss_rules_weight_bound(control) > MAX_WEIGHTS)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the faces have too many corners to subdivide; split the largest ones");
    return SS_OK;
}

static ss_status copy_polygons(ss_arena *arena, const ss_polygons *mesh, ss_polygons *out) {
    uint32_t *starts, *corners;
    SS_ALLOC(arena, starts, mesh->face_count + 1);
    SS_ALLOC(arena, corners, mesh->starts[mesh->face_count]);
    memcpy(starts, mesh->starts, (mesh->face_count + 1) * sizeof *starts);
    if (mesh->face_count)
        memcpy(corners, mesh->corners, starts[mesh->face_count] * sizeof *corners);
    *out = (ss_polygons){mesh->vertex_count, mesh->face_count, starts, corners};
    return SS_OK;
}

// Each corner gets a child that starts at its vertex. Loop adds the middle triangle after them.
static ss_status split_faces(ss_arena *arena, const ss_topology *topology, ss_scheme scheme,
                             size_t vertex_count, ss_polygons *out) {
    const ss_polygons *mesh = topology->mesh;
    const bool loop = scheme == SS_LOOP;
    const size_t face_count = mesh->starts[mesh->face_count] + (loop ? mesh->face_count : 0);
    const uint32_t sides = loop ? 3 : 4, first_edge = (uint32_t)mesh->vertex_count;
    const uint32_t first_face = first_edge + (uint32_t)topology->edge_count;
    uint32_t *starts, *corners;
    SS_ALLOC(arena, starts, face_count + 1);
    SS_ALLOC(arena, corners, face_count * sides);
    *out = (ss_polygons){vertex_count, face_count, starts, corners};
    for (uint32_t face = 0; face <= face_count; face++)
        starts[face] = face * sides;
    for (uint32_t face = 0; face < mesh->face_count; face++) {
        const uint32_t begin = mesh->starts[face], end = mesh->starts[face + 1];
        for (uint32_t corner = begin; corner < end; corner++) {
            *corners++ = mesh->corners[corner];
            *corners++ = first_edge + topology->corner_edges[corner];
            if (!loop) *corners++ = first_face + face;
            *corners++ = first_edge + topology->corner_edges[ss_previous_corner(topology, corner)];
        }
        for (uint32_t corner = begin; loop && corner < end; corner++)
            *corners++ = first_edge + topology->corner_edges[corner];
    }
    return SS_OK;
}

ss_status ss_subdivision_build(ss_job *job, ss_arena *arena, const ss_polygons *control,
                               ss_scheme scheme, int rounds, ss_subdivision *out) {
    if (rounds < 0 || rounds > SS_MAX_ROUNDS)
        return SS_FAIL(job, rounds < 0 ? SS_BAD_INPUT : SS_PAST_LIMIT,
                       "rounds must be from 0 to %d, not %d", SS_MAX_ROUNDS, rounds);
    SS_TRY(check_faces(job, control, scheme == SS_LOOP ? 3 : 0,
                       "Loop subdivision takes triangles only; use Catmull-Clark"));
    SS_TRY(check_growth(job, control, scheme, rounds));
    *out = (ss_subdivision){.rounds = rounds};
    if (rounds == 0) return copy_polygons(arena, control, &out->refined);
    SS_SCRATCH(all_rounds);
    SS_SCRATCH(this_round);
    ss_polygons mesh = *control;
    bool *pinches = NULL; // Splitting makes no new ones.
    for (int round = 0; round < rounds; round++) {
        ss_topology topology;
        ss_stencils *table = &out->tables[round];
        ss_arena *faces_owner = round + 1 == rounds ? arena : all_rounds;
        SS_TRY(ss_topology_build(this_round, &mesh, &topology));
        if (round == 0) SS_TRY(ss_topology_pinches(all_rounds, &topology, &pinches));
        SS_TRY(
            ss_rules_round(job, arena, &topology, pinches, control->vertex_count, scheme, table));
        SS_TRY(split_faces(faces_owner, &topology, scheme, table->output_count, &out->refined));
        ss_arena_free(this_round);
        mesh = out->refined;
    }
    return SS_OK;
}

ss_status ss_subdivision_limit(ss_job *job, ss_arena *arena, const ss_polygons *quads,
                               ss_stencils *out) {
    SS_TRY(check_faces(job, quads, 4, "limit positions need quads"));
    SS_SCRATCH(scratch);
    ss_topology topology;
    bool *pinches;
    SS_TRY(ss_topology_build(scratch, quads, &topology));
    SS_TRY(ss_topology_pinches(scratch, &topology, &pinches));
    return ss_rules_limit(arena, &topology, pinches, out);
}
