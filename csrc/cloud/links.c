// Turns the triangle fans into the links that a frame fills, the Laplacian's edges, and the chords
// that carry the normals.
#include "cloud/point_surface.h"

#include "base/parallel.h"

enum { GRAIN = 4096 };
// An edge this weak gives a point its neighbours' weights, and hardly changes theirs.
static const float WEAK = 2e-3F;
// Slivers have cotangents of any size.
static const float STRONGEST = 50;

typedef struct {
    const ss_point_surface *surface;
    const ss_cuts *cuts;
    ss_structure *structure;
    size_t *first_links, *first_edges; // for each range, and one more
    ss_graph_edge *edges;              // NULL, as the links are, while they are counted
} linker;

// Where one range writes.
typedef struct {
    const linker *all;
    size_t links, edges;
} cursor;

static bool can_stretch(const linker *all, uint32_t a, uint32_t b) {
    const int32_t *labels = all->structure->blocks->labels;
    return labels[a] < 0 || labels[a] != labels[b];
}

static void add_link(cursor *at, uint32_t site, uint32_t a, uint32_t b) {
    const linker *all = at->all;
    if (!can_stretch(all, site, a) && !can_stretch(all, site, b)) return;
    if (!ss_owns_triangle(all->surface->fans, site, a, b)) return;
    if (ss_is_cut(all->cuts, site, a) || ss_is_cut(all->cuts, site, b) ||
        ss_is_cut(all->cuts, a, b))
        return;
    const uint32_t corners[3] = {site, a, b};
    for (size_t k = 0; k < 3 && all->edges; k++)
        all->structure->links.triangles[3 * at->links + k] = all->structure->surfel_of[corners[k]];
    at->links++;
}

static void add_edge(cursor *at, uint32_t point, uint32_t other, float weight) {
    const linker *all = at->all;
    if (!can_stretch(all, point, other) || ss_is_cut(all->cuts, point, other)) return;
    if (all->edges)
        all->edges[at->edges] = (ss_graph_edge){
            {all->structure->surfel_of[point], all->structure->surfel_of[other]}, weight};
    at->edges++;
}

static float cotangent(vec3s corner, vec3s a, vec3s b) {
    const vec3s u = v3_unit(v3_sub(a, corner)), v = v3_unit(v3_sub(b, corner));
    return v3_dot(u, v) / (v3_length(v3_cross(u, v)) + 1e-4F);
}

// The other end of an edge gives the other half of its cotangent weight.
static void bind_site(cursor *at, uint32_t site) {
    const ss_fan *fan = &at->all->surface->fans[site];
    const vec3s *positions = at->all->surface->cloud->positions, own = positions[site];
    for (unsigned k = 0, last = fan->count - 1U; k < fan->count; last = k++) {
        const uint32_t other = fan->ring[k];
        const bool ahead = fan->filled >> k & 1, behind = fan->filled >> last & 1;
        if (ahead) add_link(at, site, other, ss_after(fan, k));
        if (!fan->filled) add_link(at, site, other, other);
        if ((fan->filled && !ahead && !behind) || !can_stretch(at->all, site, other)) continue;
        float weight = fan->filled ? 0 : 2 / (v3_distance(own, positions[other]) + 1e-3F);
        if (ahead && at->all->edges)
            weight += cotangent(positions[ss_after(fan, k)], own, positions[other]);
        if (behind && at->all->edges)
            weight += cotangent(positions[fan->ring[last]], own, positions[other]);
        add_edge(at, site, other, glm_clamp(weight / 4, WEAK, STRONGEST));
    }
}

// A follower gets edges to two sites, and an outlier to only one, so that it bridges nothing.
static void bind_loose_point(cursor *at, uint32_t point) {
    const ss_point_surface *surface = at->all->surface;
    ss_neighborhood around;
    ss_gather_neighbors(surface->cloud, point, &around);
    if (surface->is_outlier[point]) {
        add_edge(at, point, around.ids[1], WEAK);
        return;
    }
    const size_t far = ss_opposite(&around, 0);
    const float share =
        around.distances[0] / (around.distances[0] + around.distances[far] + 1e-30F);
    add_edge(at, point, around.ids[0], WEAK * (1 - share));
    if (far) add_edge(at, point, around.ids[far], WEAK * share);
}

static void bind_points(void *context, size_t begin, size_t end) {
    const linker *all = context;
    const size_t range = begin / GRAIN;
    cursor at = {all, 0, 0};
    if (all->edges) at = (cursor){all, all->first_links[range], all->first_edges[range]};
    for (uint32_t point = (uint32_t)begin; point < end; point++) {
        if (!all->surface->cloud->follows[point] && !all->surface->is_outlier[point])
            bind_site(&at, point);
        else if (all->structure->blocks->labels[point] < 0)
            bind_loose_point(&at, point);
    }
    if (!all->edges) all->first_links[range + 1] = at.links, all->first_edges[range + 1] = at.edges;
}

// Each end is the neighbour that is nearest to a goal in the tangent plane.
static void pick_chords(void *context, size_t begin, size_t end) {
    static const float GOAL = 0.7F; // of the reach
    const linker *all = context;
    const ss_point_surface *surface = all->surface;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t point = all->structure->sample_of[surfel];
        const vec3s u = v3_tangent(surface->normals[point]),
                    v = v3_cross(surface->normals[point], u);
        uint32_t ends[4] = {point, point, point, point};
        float misses[4] = {0};
        ss_neighborhood around;
        ss_gather_neighbors(surface->cloud, point, &around);
        for (size_t k = 0; k < around.count && !surface->is_outlier[point]; k++) {
            const uint32_t other = around.ids[k];
            if (surface->is_outlier[other] || ss_is_across(surface, point, &around, k) ||
                ss_is_cut(all->cuts, point, other))
                continue;
            const float x = v3_dot(ss_offset(&around, k), u), y = v3_dot(ss_offset(&around, k), v);
            const float along[4] = {x, -x, y, -y};
            for (int i = 0; i < 4; i++) {
                const float miss = glm_pow2(around.distances[k]) - 2 * GOAL * along[i];
                ends[i] ^= (ends[i] ^ other) & -(uint32_t)(miss < misses[i]);
                misses[i] = glm_min(miss, misses[i]);
            }
        }
        for (size_t i = 0; i < 4; i++)
            all->structure->links.chords[4 * surfel + i] = all->structure->surfel_of[ends[i]];
    }
}

ss_status ss_link_points(ss_job *job, ss_arena *arena, ss_arena *scratch,
                         const ss_point_surface *surface, const ss_cuts *cuts,
                         ss_structure *structure, ss_graph_edge **edges, size_t *edge_count) {
    const size_t ranges = ss_range_count(structure->count, GRAIN);
    linker all = {.surface = surface, .cuts = cuts, .structure = structure};
    SS_ALLOC(scratch, all.first_links, ranges + 1);
    SS_ALLOC(scratch, all.first_edges, ranges + 1);
    SS_TRY(ss_parallel_job(job, structure->count, GRAIN, bind_points, &all));
    structure->links.count = ss_running_sum(all.first_links, ranges);
    *edge_count = ss_running_sum(all.first_edges, ranges);
    if (structure->links.count > UINT32_MAX / 4)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the soft surface has too many links; use fewer surfels");
    SS_ALLOC(arena, structure->links.triangles, 3 * structure->links.count);
    SS_ALLOC(arena, structure->links.chords, 4 * structure->soft_count);
    SS_ALLOC(scratch, all.edges, *edge_count);
    *edges = all.edges;
    SS_TRY(ss_parallel_job(job, structure->count, GRAIN, bind_points, &all));
    return ss_parallel_job(job, structure->soft_count, GRAIN, pick_chords, &all);
}
