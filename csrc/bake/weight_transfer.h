// Closest-point weight transfer, which replaces the painted blocks and the harmonic weights. Each
// sample interpolates the weights of a weighted surface: a skin's own mesh, or a refined cage.
#pragma once

#include "bake/structure.h"

typedef struct {
    size_t block_count;    // zero where there is no weighted surface
    ss_weight_table table; // a row for each vertex
    const vec3s *vertices; // in the source's units; NULL for the source's own mesh
    size_t triangle_count;
    const int32_t *triangles; // three vertices each
} ss_weighted_surface;

// Where each sample lies on the weighted surface.
typedef struct {
    size_t count;
    uint32_t *corners; // three vertices for each sample
    vec3s *weights;    // barycentric
    // As ss_inpainting has them; NULL on the source's own mesh, where the transfer is exact.
    int32_t *inpainted_blocks;
    float *inpainted_weights, *confidence;
} ss_transfer;

// The samples of a model that lies off the weighted surface, as a dense one does off its cage.
typedef struct {
    ss_sample_graph graph;
    double unit;          // of the graph's positions, in the source's units
    const vec3s *points;  // the same positions, in the source's units
    const vec3s *normals; // NULL for Gaussians
    ss_apart apart;
} ss_transfer_target;

// Maps the points onto the weighted surface, and inpaints the weights where that map jumps.
ss_status ss_transfer_to_points(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                const ss_transfer_target *target, ss_transfer *transfer);

// The same for a mesh's samples, which on their own mesh keep their triangles.
ss_status ss_transfer_to_samples(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                 const ss_surface *surface, const ss_samples *samples,
                                 ss_transfer *transfer);

// A sample is hard where one block has all the weight of its triangle, or all its inpainted weight.
// Blocks may stay empty.
ss_status ss_blocks_from_transfer(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                  const ss_transfer *transfer, ss_blocks *blocks);

// Fills the blend weights, neighbours and cage binding of a structure that has its links. Gaussians
// give `edges` in place of links, and get no cage binding. An empty block's centre becomes that of
// its weights, and is NaN if it has none.
ss_status ss_weights_from_transfer(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                   const ss_weighted_surface *weighted, const ss_transfer *transfer,
                                   const ss_graph_edge *edges, size_t edge_count,
                                   ss_structure *structure);
