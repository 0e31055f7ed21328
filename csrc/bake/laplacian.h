// The Laplacian of the soft surface: soft surfels are the unknowns, and blocks the Dirichlet
// boundary. laplacian.c or graph_laplacian.c assembles it, and weights.c solves it.
#pragma once

#include "bake/structure.h"
#include "geometry/graph.h"

// An edge from a soft surfel to a hard one of `block`.
typedef struct {
    uint32_t node, block;
    float weight;
} ss_boundary_edge;

typedef struct {
    ss_graph graph;
    // For each soft surfel, the one whose weights it takes: itself, or a twin across a crease,
    // which may be hard. A surfel with another as its proxy is a node with no arcs.
    uint32_t *proxies;
    ss_boundary_edge *boundary;
    size_t boundary_count;
    const ss_graph_edge *edges; // that it was made of; NULL if it was made of the links
    size_t edge_count;
} ss_laplacian;

ss_status ss_cotangent_laplacian(ss_job *job, ss_arena *arena, const ss_structure *structure,
                                 ss_laplacian *laplacian);

ss_status ss_graph_laplacian(ss_job *job, ss_arena *arena, const ss_structure *structure,
                             const ss_graph_edge *edges, size_t count, ss_laplacian *laplacian);

// Fills the entries of `nearest` that are SS_NONE with the block that is fewest edges away, through
// such nodes. With `channels`, only the blocks of `channel` count. `queue` has room for every node,
// and one more.
void ss_nearest_blocks(const ss_laplacian *laplacian, const uint8_t *channels, int channel,
                       uint32_t *queue, uint32_t *nearest);

// Gives a proxy to the nodes that no block reaches.
ss_status ss_attach_islands(ss_job *job, ss_arena *scratch, const ss_structure *structure,
                            const uint32_t *nearest, ss_laplacian *laplacian);

// Fills the structure's `neighbors`, from each soft surfel's `nearest` block.
ss_status ss_find_neighbors(ss_arena *arena, ss_arena *scratch, const ss_laplacian *laplacian,
                            const uint32_t *nearest, ss_structure *structure);

// Blocks that lie far apart share a channel of the solver, so that its work does not grow with
// their number.
enum { SS_MAX_CHANNELS = 2 * SS_CHANNELS };
ss_status ss_assign_channels(ss_arena *scratch, const ss_structure *structure, uint8_t *channels);
