// Builds the edges and vertex rings of a polygon mesh, which need not be manifold.
#include "geometry/subdivision_topology.h"

#include "geometry/sets.h"

// Adds the side that starts at `corner` to the edge from `low` to `high`. All edges of one low end
// are made in a row, so the newest edge to `high` is the only candidate.
static void join_edge(ss_topology *topology, uint32_t *newest_edges, uint32_t low, uint32_t high,
                      uint32_t corner) {
    ss_edge *edge = &topology->edges[newest_edges[high]];
    if (edge->face_count == 0 || edge->ends[0] != low || edge->ends[1] != high) {
        newest_edges[high] = (uint32_t)topology->edge_count++;
        edge = &topology->edges[newest_edges[high]];
        *edge = (ss_edge){.ends = {low, high}};
    }
    if (edge->face_count < 2) edge->corners[edge->face_count] = corner;
    edge->face_count++;
    topology->corner_edges[corner] = newest_edges[high];
}

ss_status ss_topology_build(ss_arena *arena, const ss_polygons *mesh, ss_topology *out) {
    const uint32_t corner_count = mesh->starts[mesh->face_count];
    uint32_t *newest_edges;
    *out = (ss_topology){.mesh = mesh};
    SS_ALLOC(arena, out->edges, corner_count);
    SS_ALLOC(arena, out->corner_faces, corner_count);
    SS_ALLOC(arena, out->corner_edges, corner_count);
    SS_TRY(ss_counting_sort(arena, mesh->corners, corner_count, mesh->vertex_count,
                            &out->vertex_corners));
    SS_ALLOC(arena, newest_edges, mesh->vertex_count);
    for (uint32_t face = 0; face < mesh->face_count; face++)
        for (uint32_t corner = mesh->starts[face]; corner < mesh->starts[face + 1]; corner++)
            out->corner_faces[corner] = face;
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        for (uint32_t k = out->vertex_corners.starts[vertex];
             k < out->vertex_corners.starts[vertex + 1]; k++) {
            const uint32_t corner = out->vertex_corners.members[k];
            const uint32_t previous = ss_previous_corner(out, corner);
            const uint32_t ahead = mesh->corners[ss_following_corner(out, corner)];
            const uint32_t behind = mesh->corners[previous];
            if (ahead >= vertex) join_edge(out, newest_edges, vertex, ahead, corner);
            if (behind > vertex) join_edge(out, newest_edges, vertex, behind, previous);
        }
    }
    ss_arena_release(arena, newest_edges);
    return SS_OK;
}

ss_status ss_topology_pinches(ss_arena *arena, const ss_topology *topology, bool **out) {
    const ss_polygons *mesh = topology->mesh;
    const uint32_t corner_count = mesh->starts[mesh->face_count];
    uint32_t *fans;
    SS_ALLOC(arena, *out, mesh->vertex_count);
    SS_TRY(ss_sets_new(arena, corner_count, &fans));
    // Corners of one vertex are in one fan when their faces share an edge there.
    for (uint32_t corner = 0; corner < corner_count; corner++) {
        const uint32_t first = topology->edges[topology->corner_edges[corner]].corners[0];
        const uint32_t ours[2] = {corner, ss_following_corner(topology, corner)};
        const uint32_t theirs[2] = {first, ss_following_corner(topology, first)};
        const int opposed = mesh->corners[corner] != mesh->corners[first];
        for (int end = 0; end < 2; end++)
            ss_sets_join(fans, ours[end], theirs[end ^ opposed]);
    }
    for (uint32_t corner = 0; corner < corner_count; corner++) {
        const uint32_t vertex = mesh->corners[corner];
        const uint32_t first =
            topology->vertex_corners.members[topology->vertex_corners.starts[vertex]];
        if (ss_sets_find(fans, corner) != first) (*out)[vertex] = true;
    }
    ss_arena_release(arena, fans);
    return SS_OK;
}
