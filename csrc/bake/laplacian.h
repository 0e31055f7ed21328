// The soft surface as a Laplacian whose nodes are the soft surfels, held by the blocks at its rims.
// membrane.c or bonds.c builds it, channels.c shares it out among the blocks, and weights.c solves
// it.
#pragma once

#include "bake/structure.h"
#include "geometry/graph.h"

typedef struct {
    uint32_t node, block;
    float weight;
} ss_boundary_edge;

typedef struct {
    ss_graph graph;
    // For each soft surfel, the one that stands for its place: itself, or a twin across a crease,
    // which may be hard. The others are nodes with no arcs.
    uint32_t *proxies;
    ss_boundary_edge *boundary;
    size_t boundary_count;
    const ss_graph_edge *edges; // that it was made of; NULL if it was made of the rig's links
    size_t edge_count;
} ss_laplacian;

ss_status ss_cotangent_laplacian(ss_job *job, ss_arena *arena, const ss_structure *structure,
                                 ss_laplacian *laplacian);

ss_status ss_graph_laplacian(ss_job *job, ss_arena *arena, const ss_structure *structure,
                             const ss_graph_edge *edges, size_t count, ss_laplacian *laplacian);

// Gives each node whose `nearest` is SS_NONE the nearest block, over such nodes, if one reaches it.
// With `channels`, only the blocks of `channel` count. `queue` has room for every node, and one
// more.
void ss_nearest_blocks(const ss_laplacian *laplacian, const uint8_t *channels, int channel,
                       uint32_t *queue, uint32_t *nearest);

// Gives the nodes that no block reaches a stand-in.
ss_status ss_attach_islands(ss_job *job, ss_arena *scratch, const ss_structure *structure,
                            const uint32_t *nearest, ss_laplacian *laplacian);

// Fills the rig's neighbours.
ss_status ss_find_neighbors(ss_arena *arena, ss_arena *scratch, const ss_laplacian *laplacian,
                            const uint32_t *nearest, ss_structure *structure);

// Blocks that lie far apart share a channel of the solver, so that its work does not grow with
// their number.
enum { SS_MAX_CHANNELS = 2 * SS_CHANNELS };
ss_status ss_assign_channels(ss_arena *scratch, const ss_structure *structure, uint8_t *channels);
