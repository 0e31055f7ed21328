// The soft surface as a Laplacian whose nodes are the soft surfels, held by the blocks at its rims.
// membrane.c or bonds.c builds it, channels.c shares it out among the blocks, and weights.c solves
// it.
#pragma once

#include "bake/rig.h"
#include "geometry/graph.h"

typedef struct {
    uint32_t node, block;
    float weight;
} ss_tie;

typedef struct {
    ss_graph graph;
    // For each soft surfel, the one that stands for its place: itself, or a twin across a crease,
    // which may be hard. The others are nodes with no arcs.
    uint32_t *stand_ins;
    ss_tie *ties;
    size_t tie_count;
    const ss_bond *bonds; // that it was made of; NULL if it was made of the rig's links
    size_t bond_count;
} ss_membrane;

ss_status ss_membrane_build(ss_job *job, ss_arena *arena, const ss_rig *rig, ss_membrane *membrane);

ss_status ss_membrane_from_bonds(ss_job *job, ss_arena *arena, const ss_rig *rig,
                                 const ss_bond *bonds, size_t count, ss_membrane *membrane);

// Gives each node whose `nearest` is SS_NONE the nearest block, over such nodes, if one reaches it.
// With `channels`, only the blocks of `channel` count. `queue` has room for every node, and one
// more.
void ss_nearest_blocks(const ss_membrane *membrane, const uint8_t *channels, int channel,
                       uint32_t *queue, uint32_t *nearest);

// Gives the nodes that no block reaches a stand-in.
ss_status ss_adopt_islands(ss_job *job, ss_arena *scratch, const ss_rig *rig,
                           const uint32_t *nearest, ss_membrane *membrane);

// Fills the rig's neighbours.
ss_status ss_find_neighbors(ss_arena *arena, ss_arena *scratch, const ss_membrane *membrane,
                            const uint32_t *nearest, ss_rig *rig);

// Blocks that lie far apart share a channel of the solver, so that its work does not grow with
// their number.
enum { SS_MOST_CHANNELS = 2 * SS_CHANNELS };
ss_status ss_assign_channels(ss_arena *scratch, const ss_rig *rig, uint8_t *channels);
