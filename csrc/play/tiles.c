#include "play/tiles.h"

#include "base/parallel.h"

// A list without repeats for each tile, made one tile after the other.
typedef struct {
    uint32_t *items; // NULL while they are only counted
    uint32_t *last_tiles;
    size_t count;
} listing;

typedef struct {
    const ss_plan *plan;
    const ss_packets *packets;
    const ss_tiles *tiles;
    listing blocks, reads;
    uint32_t *last_readers; // of each packet of nodes
} lister;

static void list(listing *all, uint32_t item, uint32_t stamp) {
    if (all->last_tiles[item] == stamp) return;
    all->last_tiles[item] = stamp;
    if (all->items) all->items[all->count] = item;
    all->count++;
}

static inline void read_node(lister *lists, ss_tile *tile, uint32_t stamp, size_t node) {
    const ss_packets *packets = lists->packets;
    const size_t packet = node / SS_PACKET;
    if (lists->last_readers[packet] == stamp) return;
    lists->last_readers[packet] = stamp;
    list(&lists->reads, (uint32_t)(node / SS_NODES_PER_TILE), stamp);
    for (size_t k = packets->pulls.starts[packet]; k < packets->pulls.starts[packet + 1]; k++)
        list(&lists->blocks, packets->pulls.motions[k], stamp);
    tile->caged = tile->caged || (packets->riding && packets->riding[packet]);
}

// `stamp` is unlike that of any earlier call.
static void list_tile(lister *lists, size_t index, uint32_t stamp) {
    const ss_plan *plan = lists->plan;
    ss_tile *tile = &lists->tiles->at[index];
    const size_t first = index * SS_NODES_PER_TILE;
    for (size_t node = first; node < first + ss_in_tile(index, plan->node_count); node++) {
        read_node(lists, tile, stamp, node);
        for (int k = 0; k < 4 && node < plan->model.soft_count; k++)
            read_node(lists, tile, stamp, plan->chords[node].ends[k]);
        if (!lists->packets->riding || node % SS_PACKET) continue;
        const ss_riding own = lists->packets->riding[node / SS_PACKET];
        tile->riding = node == first ? own : ss_joint_riding(tile->riding, own);
    }
    const size_t end = tile[1].first_edges * SS_PACKET;
    for (size_t edge = tile->first_edges * SS_PACKET; edge < end && edge < plan->edge_count;
         edge++) {
        const ss_wings *wings = &lists->packets->wings[edge];
        for (int k = 0; k < 3; k++)
            read_node(lists, tile, stamp, wings->link.corners[k]);
        read_node(lists, tile, stamp, wings->far_corner);
    }
    if (tile->caged) list(&lists->blocks, plan->cage_blocks[0], stamp);
    tile[1].first_block = lists->blocks.count;
    tile[1].first_read = lists->reads.count;
}

static ss_status list_tiles(ss_job *job, ss_arena *arena, lister *lists, ss_tiles *tiles) {
    SS_SCRATCH(scratch);
    SS_ALLOC(scratch, lists->blocks.last_tiles, lists->plan->motion_count);
    SS_ALLOC(scratch, lists->reads.last_tiles, tiles->count);
    SS_ALLOC(scratch, lists->last_readers, lists->plan->node_count / SS_PACKET);
    for (size_t tile = 0; tile < tiles->count; tile++)
        list_tile(lists, tile, (uint32_t)tile + 1);
    SS_TRY(ss_job_poll(job));
    SS_ALLOC(arena, tiles->blocks, lists->blocks.count + 1);
    SS_ALLOC(arena, tiles->reads, lists->reads.count);
    lists->blocks.items = tiles->blocks;
    lists->reads.items = tiles->reads;
    lists->blocks.count = lists->reads.count = 0;
    for (size_t tile = 0; tile < tiles->count; tile++)
        list_tile(lists, tile, (uint32_t)(tiles->count + tile) + 1);
    return SS_OK;
}

ss_status ss_tiles_build(ss_job *job, ss_arena *arena, const ss_plan *plan,
                         const ss_packets *packets, ss_tiles *tiles) {
    tiles->count = ss_range_count(plan->node_count, SS_NODES_PER_TILE);
    SS_ALLOC(arena, tiles->at, tiles->count + 1);
    const size_t edge_packets = ss_range_count(plan->edge_count, SS_PACKET);
    for (size_t tile = 1, packet = 0; tile <= tiles->count; tile++) {
        while (packet < edge_packets && ss_tile_of_edges(packets, packet) < tile)
            packet++;
        tiles->at[tile].first_edges = packet;
    }
    return list_tiles(job, arena, &(lister){.plan = plan, .packets = packets, .tiles = tiles},
                      tiles);
}

bool ss_tiles_survey(const ss_tiles *tiles, const ss_plan *plan, const ss_split_pose *pose,
                     bool need_all) {
    const bool cage_is_still =
        ss_move_as_one(plan, pose, plan->cage_blocks, plan->cage_block_count);
    for (size_t tile = 0; tile < tiles->count; tile++)
        tiles->at[tile].needed = need_all;
    for (ss_tile *tile = tiles->at; tile < tiles->at + tiles->count; tile++) {
        tile->still = (cage_is_still || !tile->caged) &&
                      ss_move_as_one(plan, pose, tiles->blocks + tile->first_block,
                                     tile[1].first_block - tile->first_block);
        for (size_t k = tile->first_read; k < tile[1].first_read && pose->warper; k++)
            tile->still &= !ss_is_warped(pose, tiles->reads[k]);
        if (tile->still) continue;
        for (size_t k = tile->first_read; k < tile[1].first_read; k++)
            tiles->at[tiles->reads[k]].needed = true;
        tile->least_scale = INFINITY;
        for (size_t k = tile->first_block; k < tile[1].first_block; k++)
            if (tiles->blocks[k] < plan->model.block_count)
                tile->least_scale =
                    glm_min(tile->least_scale, pose->motions[tiles->blocks[k]].soft_scale);
    }
    bool cage_is_needed = false;
    for (size_t tile = 0; tile < tiles->count; tile++)
        cage_is_needed |= tiles->at[tile].needed && tiles->at[tile].riding;
    return cage_is_needed;
}
