// A tile is a run of nodes, with the edges that start at them. It is still if all the blocks that
// reach it move as one. Its surfels then move as hard ones do, and none of its links can stretch.
#pragma once

#include "play/motion.h"
#include "play/packets.h"

typedef struct {
    // Where its packets of edges and its entries in the two lists start.
    size_t first_edges, first_block, first_read;
    ss_riding riding; // of its own nodes
    bool caged;       // some node that it reads is on the cage
    // In the pose at hand.
    bool still;
    bool needed;       // its nodes are read by a tile that is not still
    float least_scale; // of its blocks
} ss_tile;

typedef struct {
    size_t count;
    ss_tile *at;      // and one more, which ends the last
    uint32_t *blocks; // that move the nodes that each tile reads: its own, and chords' and links'
    uint32_t *reads;  // the tiles that hold those nodes
} ss_tiles;

ss_status ss_tiles_build(ss_job *job, ss_arena *arena, const ss_plan *plan,
                         const ss_packets *packets, ss_tiles *tiles);

// Finds which tiles are still and which are needed. Returns whether the cage is.
bool ss_tiles_survey(const ss_tiles *tiles, const ss_plan *plan, const ss_split_pose *pose,
                     bool need_all);

// How many of the first `count` nodes lie in a tile that holds any of them.
static inline size_t ss_in_tile(size_t tile, size_t count) {
    const size_t left = count - tile * SS_NODES_PER_TILE;
    return left < SS_NODES_PER_TILE ? left : SS_NODES_PER_TILE;
}
