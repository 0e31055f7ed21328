// Creases and borders of the surface, and normals that stay split along them.
#include "bake/surface.h"

#include "geometry/sets.h"

// A bend of 55 degrees is a crease, which leaves the ears of a light, smooth mesh round. Where the
// file splits its normals, 33 degrees are, as a whole disc would then overhang too far.
static const float CREASE_COSINE = 0.57F, SPLIT_CREASE_COSINE = 0.84F;
// A disc that is tilted further than this against its triangle no longer covers it.
static const float GIVEN_NORMAL_COSINE = 0.5F;

static vec3s given_normal(const ss_surface *surface, uint32_t corner) {
    const ss_source *source = surface->source;
    if (!source->normals.rows) return (vec3s){0};
    const size_t row = ss_attribute_row(source, source->normals, ss_source_corner(surface, corner));
    return v3_unit(((const vec3s *)source->normals.rows)[row]);
}

static bool is_crease(const ss_surface *surface, const vec3s *face_normals, uint32_t half) {
    const uint32_t other = surface->opposite[half];
    if (other == SS_NONE) return false;
    const vec3s a = face_normals[half / 3], b = face_normals[other / 3];
    // A triangle with no area has no normal, and bends nothing.
    const float cosine = v3_length2(a) * v3_length2(b) > 0 ? v3_dot(a, b) : 1;
    if (cosine >= SPLIT_CREASE_COSINE || cosine < CREASE_COSINE) return cosine < CREASE_COSINE;
    return v3_distance2(given_normal(surface, half), given_normal(surface, ss_next_corner(other))) >
           0.01F;
}

static float corner_angle(const ss_surface *surface, uint32_t corner) {
    const vec3s at = surface->unit[surface->corners[corner]];
    const vec3s a = v3_sub(surface->unit[ss_edge_end(surface, corner)], at);
    const vec3s b = v3_sub(surface->unit[ss_edge_end(surface, ss_next_corner(corner))], at);
    return acosf(glm_clamp(v3_dot(v3_unit(a), v3_unit(b)), -1, 1));
}

static ss_status find_normals(ss_arena *arena, ss_arena *scratch, ss_surface *surface,
                              const vec3s *face_normals) {
    const size_t corners = 3 * surface->source->face_count;
    uint32_t *fans;
    SS_TRY(ss_sets_new(scratch, corners, &fans));
    for (uint32_t half = 0; half < corners; half++)
        if (surface->opposite[half] != SS_NONE && !is_crease(surface, face_normals, half))
            ss_sets_join(fans, half, ss_next_corner(surface->opposite[half]));
    vec3s *sums;
    SS_ALLOC(scratch, sums, ss_sets_number(fans, corners));
    for (uint32_t corner = 0; corner < corners; corner++)
        sums[fans[corner]] =
            v3_madd(sums[fans[corner]], face_normals[corner / 3], corner_angle(surface, corner));

    SS_ALLOC(arena, surface->normals, corners);
    for (uint32_t first = 0; first < corners; first += 3) {
        const vec3s face = v3_unit_or(face_normals[first / 3], (vec3s){{0, 0, 1}});
        const vec3s given[3] = {given_normal(surface, first), given_normal(surface, first + 1),
                                given_normal(surface, first + 2)};
        // The file's normals say which side is out, whatever the winding.
        const float side = v3_dot(v3_add(given[0], v3_add(given[1], given[2])), face) < 0 ? -1 : 1;
        for (uint32_t k = 0; k < 3; k++) {
            const vec3s smooth = v3_unit(sums[fans[first + k]]);
            vec3s normal =
                v3_scale(v3_dot(smooth, face) > GIVEN_NORMAL_COSINE ? smooth : face, side);
            if (side * v3_dot(given[k], face) > GIVEN_NORMAL_COSINE) normal = given[k];
            surface->normals[first + k] = normal;
        }
    }
    return SS_OK;
}

// The border and crease edges at a vertex.
typedef struct {
    uint32_t count, halves[2];
} junction;

static bool continues(const ss_surface *surface, const junction *at) {
    return at->count == 2 && (surface->opposite[at->halves[0]] == SS_NONE) ==
                                 (surface->opposite[at->halves[1]] == SS_NONE);
}

static void follow_chain(ss_surface *surface, const junction *junctions, bool *waiting,
                         uint32_t half, uint32_t vertex) {
    ss_chain *chain = &surface->chains[surface->chain_count];
    const uint32_t begin = surface->chain_count++ ? chain[-1].end : 0;
    *chain = (ss_chain){begin, begin, vertex, 0, surface->opposite[half] != SS_NONE};
    while (waiting[half]) {
        waiting[half] = false;
        surface->chain_edges[chain->end++] = half;
        const uint32_t reached = ss_other_end(surface, half, vertex);
        chain->length += v3_distance(surface->unit[vertex], surface->unit[reached]);
        vertex = reached;
        const junction *at = &junctions[vertex];
        if (continues(surface, at)) half = at->halves[at->halves[0] == half];
    }
}

static ss_status find_chains(ss_arena *arena, ss_arena *scratch, ss_surface *surface,
                             const vec3s *face_normals) {
    const size_t halves = 3 * surface->source->face_count;
    junction *junctions;
    bool *waiting;
    SS_ALLOC(scratch, junctions, surface->source->vertex_count);
    SS_ALLOC(scratch, waiting, halves);
    size_t count = 0;
    for (uint32_t half = 0; half < halves; half++) {
        // Rings rise, so the one half-edge that leads back down stands for its edge.
        if (surface->parts[half / 3] == SS_NONE || surface->ring[half] > half) continue;
        if (surface->opposite[half] != SS_NONE && !is_crease(surface, face_normals, half)) continue;
        waiting[half] = true;
        count++;
        junction *start = &junctions[surface->corners[half]];
        junction *end = &junctions[ss_edge_end(surface, half)];
        start->halves[start->count++ % 2] = half;
        end->halves[end->count++ % 2] = half;
    }
    SS_ALLOC(arena, surface->chain_edges, count);
    SS_ALLOC(arena, surface->chains, count);
    for (uint32_t half = 0; half < halves; half++) {
        const uint32_t ends[2] = {surface->corners[half], ss_edge_end(surface, half)};
        for (int k = 0; k < 2; k++)
            if (waiting[half] && !continues(surface, &junctions[ends[k]]))
                follow_chain(surface, junctions, waiting, half, ends[k]);
    }
    // What is left are closed loops.
    for (uint32_t half = 0; half < halves; half++)
        if (waiting[half]) follow_chain(surface, junctions, waiting, half, surface->corners[half]);
    return SS_OK;
}

ss_status ss_surface_find_creases(ss_arena *arena, ss_arena *scratch, ss_surface *surface) {
    vec3s *face_normals;
    SS_ALLOC(scratch, face_normals, surface->source->face_count);
    for (size_t t = 0; t < surface->source->face_count; t++)
        if (surface->parts[t] != SS_NONE) face_normals[t] = v3_unit(ss_area_vector(surface, t));
    SS_TRY(find_normals(arena, scratch, surface, face_normals));
    return find_chains(arena, scratch, surface, face_normals);
}
