// The shape as one connected graph of coarse surfels. Lengths are in spacings.
#pragma once

#include "autorig/autorig.h"
#include "base/heap.h"
#include "geometry/graph.h"
#include "geometry/kdtree.h"

// A capture needs more to keep close limbs apart, since it has no triangles to tell them by.
enum { SS_MESH_SURFELS = 7000, SS_CAPTURE_SURFELS = 12000 };

// The coarse surfels as they are sampled. One with no area only connects its neighbours.
typedef struct {
    double origin[3], spacing; // in the source's units
    size_t count, width;
    vec3s *positions, *normals;
    float *areas;
    bool *at_border;
    uint32_t *linked; // a row of `width` for each, filled up with the surfel itself
} ss_coarse;

ss_status ss_sample_coarsely(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                             ss_coarse *coarse);

// True for surfaces that are close but separate, as the insides of two thighs are. Normals may be
// flipped.
static inline bool ss_face_each_other(const ss_coarse *coarse, uint32_t a, uint32_t b) {
    const vec3s way = v3_unit(v3_sub(coarse->positions[b], coarse->positions[a]));
    return fabsf(v3_dot(coarse->normals[a], coarse->normals[b])) > 0.5F &&
           fabsf(v3_dot(way, coarse->normals[a])) + fabsf(v3_dot(way, coarse->normals[b])) > 0.9F;
}

// Gives the sign that turns each surfel's normal outward, and takes the area from those that lie
// inside another part. `parts` numbers the connected parts.
ss_status ss_drop_hidden(ss_job *job, ss_arena *arena, ss_coarse *coarse, const uint32_t *parts,
                         size_t part_count, float *signs);

typedef struct {
    double origin[3], spacing;
    size_t count;
    vec3s *positions, *normals; // outward
    float *areas;
    float area;
    float loose;         // the share of the surface that gaps part from the largest piece
    ss_graph graph;      // weighted by length
    ss_graph conductors; // without the short cuts, and weighted by inverse length
    ss_kdtree tree;
    ss_heap heap; // room for the searches of geodesic.c, which leave it empty
} ss_body;

ss_status ss_join_body(ss_job *job, ss_arena *arena, ss_coarse *coarse, ss_body *body);

static inline vec3s ss_to_body(const ss_body *body, vec3s place) {
    // Squared distances stay finite.
    for (int axis = 0; axis < 3; axis++)
        place.raw[axis] =
            (float)fmax(fmin((place.raw[axis] - body->origin[axis]) / body->spacing, 1e15), -1e15);
    return place;
}

static inline vec3s ss_from_body(const ss_body *body, vec3s place) {
    for (int axis = 0; axis < 3; axis++)
        place.raw[axis] = (float)(place.raw[axis] * body->spacing + body->origin[axis]);
    return place;
}

static inline uint32_t ss_nearest_surfel(const ss_body *body, vec3s place) {
    const uint32_t nearest = ss_kdtree_nearest(&body->tree, place, INFINITY, NULL, NULL);
    return nearest == SS_NONE ? 0 : nearest;
}

// The share of the whole sphere of directions that a surfel covers, as seen from `place`. Summed
// over a surface this is its winding number: 1 inside and 0 outside (Barill et al. 2018).
static inline float ss_winding(vec3s position, vec3s normal, float area, vec3s place) {
    const vec3s offset = v3_sub(position, place);
    const float distance2 = v3_length2(offset) + 0.1F * area;
    return area * v3_dot(offset, normal) / (4 * GLM_PIf * distance2 * sqrtf(distance2));
}

// geodesic.c

// Shortest paths up to `limit`, from the surfels whose distance is finite. None is negative.
void ss_dijkstra(const ss_body *body, float limit, float *distances);

void ss_dijkstra_from(const ss_body *body, uint32_t source, float limit, float *distances);

ss_status ss_distances_from(ss_job *job, ss_arena *arena, const ss_body *body, uint32_t source,
                            float **distances);

// Priority-flood: fills every local minimum of `heights` but that at `source`, and lists the
// surfels from low to high. Each then has a neighbour that comes before it.
ss_status ss_priority_flood(ss_arena *arena, const ss_body *body, uint32_t source, float *heights,
                            uint32_t **order);

// inside.c

// `place` if it is well inside the body, and else a place nearby that is, up to `depth` deep.
vec3s ss_bring_inside(const ss_body *body, vec3s place, float depth);
