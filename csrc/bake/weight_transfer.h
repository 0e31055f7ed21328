// Steps 2 and 6 for a model whose weights are given. Each sample has a seat on a triangle mesh with
// weights at its vertices: a skin's own mesh, or a refined cage.
#pragma once

#include "bake/structure.h"
#include "geometry/weight_table.h"

typedef struct {
    size_t block_count; // zero where there is no seating
    ss_weight_table table;
    const vec3s *vertices; // in the source's units; NULL for the source's own mesh
    size_t triangle_count;
    const int32_t *triangles;
} ss_weighted_surface;

typedef struct {
    size_t count;
    uint32_t *corners; // three vertices of the seating for each sample
    vec3s *weights;
    // From ss_inpaint_transfer, or NULL: SS_INFLUENCES weights for each sample, and how much it
    // rides.
    int32_t *inpainted_blocks;
    float *inpainted_weights, *confidence;
} ss_transfer;

// The samples of a model that is not its own seating.
typedef struct {
    ss_sample_graph graph;
    double unit;          // of the ground, in the source's units
    const vec3s *normals; // or NULL
    ss_apart apart;
} ss_transfer_target;

// Seats points, which are in the source's units, at the nearest places.
ss_status ss_transfer_to_points(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                const vec3s *points, size_t count, ss_transfer *transfer);

ss_status ss_transfer_to_samples(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                 const ss_surface *surface, const ss_samples *samples,
                                 ss_transfer *transfer);

// Writes the SS_INFLUENCES strongest.
void ss_interpolate_weights(const ss_weighted_surface *weighted, const ss_transfer *transfer,
                            size_t sample, int32_t *blocks, float *weights);

// Gives the samples weights that make no jump along the model's surface (mending.h).
ss_status ss_inpaint_transfer(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                              const ss_transfer_target *target, ss_transfer *transfer);

// A sample is hard where one block owns its whole triangle, or its mended weights. Blocks may stay
// empty.
ss_status ss_blocks_from_transfer(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                  const ss_transfer *transfer, ss_blocks *blocks);

// Fills the weights and neighbours of a rig that has its links, and its riders. Gaussians have
// `bonds` instead of links, and do not ride. An empty block's centre becomes that of its weights,
// and is NaN if it has none.
ss_status ss_weights_from_transfer(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                   const ss_weighted_surface *weighted, const ss_transfer *transfer,
                                   const ss_graph_edge *edges, size_t edge_count,
                                   ss_structure *structure);
