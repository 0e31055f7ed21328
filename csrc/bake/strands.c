// Whiskers and wires can pass between the rays. Wherever the surface curves tightly enough for that
// and no sample is near, discs are strung along it.
#include "bake/sampler.h"

#include "base/parallel.h"
#include "geometry/kdtree.h"

#include <stdatomic.h>

// All in spacings.
static const float THICKEST_RADIUS = 0.9F, STEP = 0.4F, CELL = 0.6F, DISC_RADIUS = 0.5F;
// Elsewhere the rays leave no point further than 0.82 from a sample.
static const float BARE = 0.85F;

// The longest edge of a tightly curved triangle, or -1.
static int strand_edge(const ss_sampler *sampler, size_t triangle, float *length) {
    const ss_surface *surface = sampler->grid.surface;
    const uint32_t *corners = surface->corners + 3 * triangle;
    const vec3s *normals = surface->normals + 3 * triangle, *vertices = sampler->grid.vertices;
    int longest = 0;
    float longest2 = 0;
    bool tight = false;
    for (int k = 0; k < 3; k++) {
        const float length2 = v3_distance2(vertices[corners[k]], vertices[corners[(k + 1) % 3]]);
        tight |= length2 <
                 THICKEST_RADIUS * THICKEST_RADIUS * v3_distance2(normals[k], normals[(k + 1) % 3]);
        if (length2 > longest2) longest = k;
        longest2 = glm_max(longest2, length2);
    }
    *length = sqrtf(longest2);
    return tight && surface->parts[triangle] != SS_NONE ? longest : -1;
}

// Counts the candidates, and lists them unless `cells` is NULL. A cell takes one disc for each axis
// that the surface faces, so that a wire shows from every side.
static size_t list_candidates(ss_sampler *sampler, ss_keyed *cells) {
    const ss_surface *surface = sampler->grid.surface;
    size_t count = 0;
    for (uint32_t t = 0; t < surface->source->face_count && count <= SS_MAX_SURFELS; t++) {
        float length;
        const int edge = strand_edge(sampler, t, &length);
        const int steps = edge < 0 ? 0 : 1 + (int)(length / STEP);
        for (int step = 0; step < steps && cells; step++) {
            const ss_edge_point point = {3 * t + (uint32_t)edge,
                                         ((float)step + 0.5F) / (float)steps};
            const vec3s at = glms_vec3_lerp(
                sampler->grid.vertices[surface->corners[point.half]],
                sampler->grid.vertices[ss_edge_end(surface, point.half)], point.along);
            const vec3s facing = glms_vec3_abs(surface->normals[point.half]);
            uint64_t key = facing.x == glms_vec3_max(facing) ? 0 : 1 + (facing.z > facing.y);
            for (int axis = 0; axis < 3; axis++)
                key = key << 20 ^ (uint64_t)fmaxf(at.raw[axis] / CELL, 0);
            sampler->candidates[count + (size_t)step] = point;
            cells[count + (size_t)step] = (ss_keyed){key, (uint32_t)count + (uint32_t)step};
        }
        count += (size_t)steps;
    }
    return count;
}

ss_status ss_find_strands(ss_arena *scratch, ss_sampler *sampler) {
    const size_t count = list_candidates(sampler, NULL);
    if (count > SS_MAX_SURFELS) return SS_OK; // fur that dense is hit by plenty of rays
    ss_keyed *cells;
    ss_edge_point *distinct;
    SS_ALLOC(scratch, cells, count);
    SS_ALLOC(scratch, distinct, count);
    SS_ALLOC(scratch, sampler->candidates, count);
    if (count) list_candidates(sampler, cells);
    SS_TRY(ss_sort_keyed(cells, count));
    for (size_t i = 0; i < count; i++)
        if (i == 0 || cells[i].key != cells[i - 1].key)
            distinct[sampler->candidate_count++] = sampler->candidates[cells[i].value];
    ss_arena_release(scratch, cells);
    ss_arena_release(scratch, sampler->candidates);
    sampler->candidates = distinct;
    return SS_OK;
}

typedef struct {
    const ss_samples *samples;
    const ss_kdtree *tree;
    atomic_bool *covered;
} coverage;

static float cover_candidate(void *context, uint32_t point, float distance2, float reach2) {
    (void)distance2;
    atomic_store_explicit(&((const coverage *)context)->covered[point], true, memory_order_relaxed);
    return reach2;
}

static void cover_candidates(void *context, size_t begin, size_t end) {
    const coverage *cover = context;
    for (size_t i = begin; i < end; i++)
        ss_kdtree_search(cover->tree, cover->samples->positions[i], BARE * BARE, cover_candidate,
                         context);
}

ss_status ss_place_strands(ss_arena *scratch, ss_sampler *sampler) {
    if (!sampler->candidate_count) return SS_OK;
    ss_samples *samples = sampler->samples;
    // Few models have many candidates, so the tree holds those, and the samples query it.
    ss_kd_point *points;
    atomic_bool *covered;
    ss_kdtree tree;
    SS_ALLOC(scratch, points, sampler->candidate_count);
    SS_ALLOC(scratch, covered, sampler->candidate_count);
    for (uint32_t i = 0; i < sampler->candidate_count; i++) {
        ss_place_edge_point(sampler, samples->count, sampler->candidates[i]);
        points[i] = (ss_kd_point){samples->positions[samples->count], i};
    }
    SS_TRY(ss_kdtree_build(scratch, points, sampler->candidate_count, &tree));
    ss_parallel_for(samples->count, 8192, cover_candidates, &(coverage){samples, &tree, covered});
    for (size_t i = 0; i < sampler->candidate_count; i++) {
        if (covered[i]) continue;
        ss_place_edge_point(sampler, samples->count, sampler->candidates[i]);
        samples->radii[samples->count++] = DISC_RADIUS;
    }
    return SS_OK;
}
