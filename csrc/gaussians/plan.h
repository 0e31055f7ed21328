// A model of Gaussians made ready for posing. Lengths are in the units of play/plan.h.
//
// A node is a soft Gaussian, or a hard one that reaches into a gap: that moves with its block, but
// may split too. The soft ones come first, and each kind fills whole packets and has its own tiles.
#pragma once

#include "play/packets.h"

enum { SS_GAUSSIANS_PER_TILE = 256 };

typedef struct {
    ss_floats position[3], rotation[4];
    ss_floats size, shape[3]; // the longest sigma, and all three as shares of it
} ss_gaussian_packet;

// One block's weight for a packet, and how that changes along each axis, over the node's size.
typedef struct {
    ss_floats weight, change[3];
} ss_pull_packet;

// The same block's level, and how that changes over one sigma of each axis. Only splitting reads
// it.
typedef struct {
    ss_floats level, rise[3];
} ss_level_packet;

typedef struct {
    size_t first_packet, first_block;
} ss_gaussian_tile;

typedef struct {
    ss_gaussian_model model;
    ss_plan blocks;
    size_t packet_count, soft_packets;
    ss_gaussian_packet *packets;
    uint32_t *rows; // of each node in the model; padding repeats the last of its kind
    // Packet p follows block_list[k], by pulls[k] and levels[k], for k in [starts[p], starts[p +
    // 1]).
    uint32_t *starts, *block_list;
    ss_pull_packet *pulls;
    ss_level_packet *levels;
    size_t tile_count, soft_tiles;
    ss_gaussian_tile *tiles; // and one more, which ends the last
    uint32_t *tile_blocks;
} ss_gaussian_plan;

// The plan keeps using the model's arrays.
ss_status ss_gaussian_plan_build(ss_job *job, ss_arena *arena, const ss_gaussian_model *model,
                                 ss_gaussian_plan *plan);
