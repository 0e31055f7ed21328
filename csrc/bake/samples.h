// A mesh's samples, as a layered depth cube (Pfister et al., "Surfels", 2000), and their adjacency.
#pragma once

#include "bake/surface.h"

#define SS_MAX_SURFELS 250000000

// How far a disc may reach past a border or crease, in spacings.
#define SS_OVERHANG 0.33F

// Lengths are in spacings, and the low corner of the bounding box is at (0.5, 0.5, 0.5).
typedef struct {
    double spacing; // in the source's units
    // The hits of rays come first, then the samples on borders and creases, and last those on parts
    // and strands that the rays missed, which are joined to nothing.
    size_t count, hit_count, edge_count;
    vec3s *positions, *normals;
    float *radii;
    uint32_t *triangles; // that each lies on
    vec2s *weights;      // of the triangle's second and third corners
    // A crease has a sample for each side. For each edge sample, the next at its place, in a
    // circle.
    uint32_t *twins;
    // From ss_join_samples. Grid planes cut the surface in curves, which cross at the samples. A
    // sample has four slots, anticlockwise, and joins[4 * sample + slot] is the slot at the other
    // end of that piece of curve, or SS_NONE. On a border, slot 0 leads along it, 1 inward and 2
    // back.
    uint32_t *joins;
} ss_samples;

// What a mesh's materials do not show, and so has no samples.
typedef struct {
    size_t cut_triangles, hull_triangles;
    bool is_all_cut; // the masks would leave nothing, so they were ignored
} ss_left_out;

enum { SS_ALONG, SS_INWARD, SS_BACK, SS_MAX_NEIGHBORS = 5 };

static inline uint32_t ss_next_twin(const ss_samples *samples, uint32_t sample) {
    const size_t edge = sample - samples->hit_count;
    return edge < samples->edge_count ? samples->twins[edge] : sample;
}

// The samples that the surface joins to `sample` directly. Returns how many.
static inline int ss_neighbors(const ss_samples *samples, uint32_t sample,
                               uint32_t neighbors[SS_MAX_NEIGHBORS]) {
    int count = 0;
    for (size_t slot = 4 * (size_t)sample; slot < 4 * (size_t)sample + 4; slot++)
        if (samples->joins[slot] != SS_NONE) neighbors[count++] = samples->joins[slot] / 4;
    const uint32_t twin = ss_next_twin(samples, sample);
    if (twin != sample) neighbors[count++] = twin;
    return count;
}

// The same one by one, for `k` up to SS_MAX_NEIGHBORS, with `sample` itself where there is none.
static inline uint32_t ss_neighbor(const ss_samples *samples, uint32_t sample, int k) {
    if (k == 4) return ss_next_twin(samples, sample);
    const uint32_t slot = samples->joins[4 * (size_t)sample + (size_t)k];
    return slot == SS_NONE ? sample : slot / 4;
}

// The end of the run of samples from `begin` that lie on one triangle, but no further than `end`.
static inline size_t ss_run_end(const ss_samples *samples, size_t begin, size_t end) {
    const uint32_t *triangles = samples->triangles, triangle = triangles[begin];
    // Hits are sorted by triangle.
    const size_t sorted = end < samples->hit_count ? end : samples->hit_count;
    while (begin + 16 < sorted && triangles[begin + 16] == triangle)
        begin += 16;
    while (begin < end && triangles[begin] == triangle)
        begin++;
    return begin;
}

static inline vec3s ss_to_grid(const ss_surface *surface, double spacing, vec3s position) {
    for (int axis = 0; axis < 3; axis++)
        position.raw[axis] =
            (float)(((double)position.raw[axis] - surface->low.raw[axis]) / spacing + 0.5);
    return position;
}

static inline vec3s ss_from_grid(const ss_surface *surface, double spacing, vec3s position) {
    for (int axis = 0; axis < 3; axis++)
        position.raw[axis] = (float)((position.raw[axis] - 0.5) * spacing + surface->low.raw[axis]);
    return position;
}
