// Creases and borders of the surface, and normals that stay split along them.
#include "bake/surface.h"

#include "base/parallel.h"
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

typedef struct {
    ss_surface *surface;
    vec3s *face_normals;
    float *angles;  // for each corner
    bool *smooth;   // for each half-edge: it is no border and no crease
    uint32_t *fans; // for each corner: those that share a normal
    vec3s *sums;    // for each fan
} shading;

enum { GRAIN = 2048 };

static void measure_triangles(void *context, size_t begin, size_t end) {
    const shading *shade = context;
    const ss_surface *surface = shade->surface;
    for (size_t t = begin; t < end; t++) {
        if (surface->parts[t] == SS_NONE) continue;
        shade->face_normals[t] = v3_unit(ss_area_vector(surface, t));
        const uint32_t *corners = surface->corners + 3 * t;
        vec3s sides[3];
        for (int k = 0; k < 3; k++)
            sides[k] =
                v3_unit(v3_sub(surface->unit[corners[(k + 1) % 3]], surface->unit[corners[k]]));
        for (size_t k = 0; k < 3; k++)
            shade->angles[3 * t + k] =
                acosf(glm_clamp(-v3_dot(sides[k], sides[(k + 2) % 3]), -1, 1));
    }
}

static void classify_edges(void *context, size_t begin, size_t end) {
    const shading *shade = context;
    for (uint32_t half = (uint32_t)begin; half < end; half++)
        shade->smooth[half] = shade->surface->opposite[half] != SS_NONE &&
                              !is_crease(shade->surface, shade->face_normals, half);
}

static void choose_normals(void *context, size_t begin, size_t end) {
    const shading *shade = context;
    const ss_surface *surface = shade->surface;
    for (uint32_t first = 3 * (uint32_t)begin; first < 3 * end; first += 3) {
        const vec3s face = v3_unit_or(shade->face_normals[first / 3], (vec3s){{0, 0, 1}});
        const vec3s given[3] = {given_normal(surface, first), given_normal(surface, first + 1),
                                given_normal(surface, first + 2)};
        // The file's normals say which side is out, whatever the winding.
        const float side = v3_dot(v3_add(given[0], v3_add(given[1], given[2])), face) < 0 ? -1 : 1;
        for (uint32_t k = 0; k < 3; k++) {
            const vec3s smooth = v3_unit(shade->sums[shade->fans[first + k]]);
            vec3s normal =
                v3_scale(v3_dot(smooth, face) > GIVEN_NORMAL_COSINE ? smooth : face, side);
            if (side * v3_dot(given[k], face) > GIVEN_NORMAL_COSINE) normal = given[k];
            surface->normals[first + k] = normal;
        }
    }
}

static ss_status find_normals(ss_job *job, ss_arena *arena, ss_arena *scratch, shading *shade) {
    ss_surface *surface = shade->surface;
    const size_t corners = 3 * surface->source->face_count;
    SS_TRY(ss_sets_new(scratch, corners, &shade->fans));
    for (uint32_t half = 0; half < corners; half++)
        if (shade->smooth[half])
            ss_sets_join(shade->fans, half, ss_next_corner(surface->opposite[half]));
    SS_ALLOC(scratch, shade->sums, ss_sets_number(shade->fans, corners));
    for (size_t corner = 0; corner < corners; corner++) {
        vec3s *sum = &shade->sums[shade->fans[corner]];
        *sum = v3_madd(*sum, shade->face_normals[corner / 3], shade->angles[corner]);
    }
    ss_arena_release(scratch, shade->angles);
    SS_ALLOC(arena, surface->normals, corners);
    return ss_parallel_job(job, surface->source->face_count, GRAIN, choose_normals, shade);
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
                             const bool *smooth) {
    const size_t halves = 3 * surface->source->face_count;
    junction *junctions;
    bool *waiting;
    SS_ALLOC(scratch, junctions, surface->source->vertex_count);
    SS_ALLOC(scratch, waiting, halves);
    size_t count = 0;
    for (uint32_t half = 0; half < halves; half++) {
        if (smooth[half]) continue;
        // Rings rise, so the one half-edge that leads back down stands for its edge.
        if (surface->parts[half / 3] == SS_NONE || surface->ring[half] > half) continue;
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
        if (!waiting[half]) continue;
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

ss_status ss_surface_find_creases(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                  ss_surface *surface) {
    const size_t triangles = surface->source->face_count;
    shading shade = {.surface = surface};
    SS_ALLOC(scratch, shade.face_normals, triangles);
    SS_ALLOC(scratch, shade.angles, 3 * triangles);
    SS_ALLOC(scratch, shade.smooth, 3 * triangles);
    SS_TRY(ss_parallel_job(job, triangles, GRAIN, measure_triangles, &shade));
    SS_TRY(ss_parallel_job(job, 3 * triangles, (size_t)3 * GRAIN, classify_edges, &shade));
    SS_TRY(find_normals(job, arena, scratch, &shade));
    return find_chains(arena, scratch, surface, shade.smooth);
}
