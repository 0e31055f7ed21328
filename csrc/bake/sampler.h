// Sampling, and what its parts share: sample.c, rays.c, edges.c, shrink.c, strands.c and trace.c.
#pragma once

#include "bake/grid.h"
#include "bake/samples.h"
#include "base/sort.h"

// A point on a half-edge.
typedef struct {
    uint32_t half;
    float along; // from 0 to 1
} ss_edge_point;

typedef struct {
    ss_grid grid;
    ss_samples *samples;

    // A sweep is one triangle against the rays along one axis: sweep 3 * triangle + axis. It has a
    // row for each plane of the next axis that cuts the triangle, and its hits are numbered by
    // their plane of the third axis, the column.
    uint32_t *first_rows; // for each sweep, and one more
    size_t row_count;
    uint32_t *first_hits;   // for each row, and one more
    int32_t *first_columns; // for each row

    bool *cut;           // for each half-edge: curves end here
    bool *kept;          // for each vertex: it is sampled
    uint32_t *first_on;  // for each half-edge, and one more: its first sample
    uint32_t *onward;    // for each edge sample: the next along its outline
    ss_keyed *crossings; // the edge samples that lie on a plane, by ss_crossing_key
    size_t crossing_count;

    bool *part_sampled;        // for each connected part: it has a sample
    ss_edge_point *candidates; // where a strand may need a sample
    size_t candidate_count;
} ss_sampler;

// Samples at `spacing` or, if that is zero, as near to `count` times as it can. The sampler's own
// arrays are left in `scratch`, which must be empty.
ss_status ss_sample(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_surface *surface,
                    double spacing, double count, ss_samples *samples, ss_sampler *sampler);

// Joins the samples along the curves.
ss_status ss_join_samples(ss_job *job, ss_arena *arena, ss_sampler *sampler);

// Some rows of one sweep.
typedef struct {
    uint32_t triangle_index;
    ss_grid_triangle triangle;
    int axis;
    int32_t plane;      // of the first row
    size_t begin, end;  // of the rows
    size_t end_of_turn; // the rows before this one belong to the same thread
} ss_rows;

typedef void ss_rows_fn(ss_sampler *sampler, const ss_rows *rows);

ss_status ss_each_row(ss_job *job, ss_sampler *sampler, ss_rows_fn *work);

// The count functions lay the samples out, and the place functions fill them in.
ss_status ss_count_hits(ss_job *job, ss_arena *scratch, ss_sampler *sampler);
ss_status ss_place_hits(ss_job *job, ss_sampler *sampler);
ss_status ss_count_edge_samples(ss_arena *scratch, ss_sampler *sampler);
ss_status ss_place_edge_samples(ss_arena *scratch, ss_sampler *sampler);

// Placing adds up to candidate_count samples to those that are there.
ss_status ss_find_strands(ss_arena *scratch, ss_sampler *sampler);
ss_status ss_place_strands(ss_arena *scratch, ss_sampler *sampler);

ss_status ss_shrink_near_edges(ss_job *job, ss_arena *scratch, const ss_sampler *sampler);

static inline bool ss_has_hits(const ss_sampler *sampler, size_t first_row, size_t end_row) {
    return sampler->first_hits[first_row] != sampler->first_hits[end_row];
}

static inline uint64_t ss_crossing_key(uint32_t half, int axis, int32_t plane) {
    return (uint64_t)half << 24 | (uint64_t)axis << 22 | (uint64_t)plane;
}

typedef struct {
    uint32_t half;
    int axis;
    int32_t plane;
} ss_crossing;

static inline ss_crossing ss_crossing_of(uint64_t key) {
    return (ss_crossing){(uint32_t)(key >> 24), (int)(key >> 22 & 3), (int32_t)(key & 0x3FFFFF)};
}

static inline void ss_place_sample(ss_sampler *sampler, size_t sample, uint32_t triangle, float u,
                                   float v) {
    ss_samples *samples = sampler->samples;
    const uint32_t *corners = sampler->grid.surface->corners + 3 * (size_t)triangle;
    const vec3s *normals = sampler->grid.surface->normals + 3 * (size_t)triangle;
    const vec3s *vertices = sampler->grid.vertices;
    samples->positions[sample] =
        v3_barycentric(vertices[corners[0]], vertices[corners[1]], vertices[corners[2]], u, v);
    samples->normals[sample] =
        v3_unit_or(v3_barycentric(normals[0], normals[1], normals[2], u, v), normals[0]);
    samples->radii[sample] = 1;
    samples->triangles[sample] = triangle;
    samples->weights[sample] = (vec2s){{u, v}};
}

static inline void ss_place_edge_point(ss_sampler *sampler, size_t sample, ss_edge_point point) {
    float weights[3] = {0};
    weights[point.half % 3] = 1 - point.along;
    weights[(point.half + 1) % 3] = point.along;
    ss_place_sample(sampler, sample, point.half / 3, weights[1], weights[2]);
}
