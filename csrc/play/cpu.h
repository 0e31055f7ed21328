// The CPU's form of the animation line. Its kernels are written once, over "lanes", and compiled
// for one lane and for SIMD. All do the same operations in the same order, and give the same bytes.
#pragma once

#include "base/parallel.h"
#include "play/packets.h"
#include "play/player.h"
#include "play/tiles.h"

#include <stdatomic.h>

// A new surfel, before it is put on its link's patch.
typedef struct {
    vec4s weights; // of the corners, and the share of the radius
    ss_link link;  // its `rest` has SS_AT_RIM
} ss_seed;

// Work on a link that takes the loops of fill.h.
typedef struct {
    union {
        uint32_t edge; // at first, while the plan's entry for it is fetched
        uint32_t side; // as in ss_link_edge
    };
    uint8_t wing;
    bool row, rings;
} ss_chore;

// The new surfels of one tile's edges. Most edges that have grown get one disc, and counting keeps
// its seed. The rest is left as chores, to be done again when the frame is written.
typedef struct {
    ss_seed *seeds; // in whole packets
    ss_chore *chores;
    size_t seed_count, chore_count;
    uint64_t new_count, first_new;
} ss_crop;

typedef struct {
    const ss_plan *plan;
    ss_packets packets;
    ss_tiles tiles;
    // Position and radius; the radius is negative in a mirror image.
    vec4s *nodes[2];
    ss_crop *crops;
    uint8_t *grown; // a bit for each edge
    // Room for one and for two of these on every edge. Tiles take what they need from the start, so
    // that the rest is never touched.
    ss_seed *seeds;
    ss_chore *chores;
    atomic_size_t edges_taken;

    // The step at hand.
    const ss_split_pose *pose;
    ss_node_set set;
    float coarsening;
    ss_surfel_arrays out;
} ss_cpu;

// Surfels of a model that all move by one block's matrix, to the rows of `out` from `row` on.
typedef struct {
    const ss_plan *plan;
    const ss_split_pose *pose;
    uint32_t block;
    size_t first, count, row;
    float coarsening;
} ss_rigid_run;

typedef struct {
    ss_range_fn *move_nodes, *count_new, *write_soft, *write_new; // over tiles
    void (*write_rigid)(const ss_rigid_run *run, const ss_surfel_arrays *out);
} ss_kernels;

extern const ss_kernels ss_scalar_kernels, ss_simd_kernels;

const ss_kernels *ss_kernels_in_use(void);

// A node's normal as its blocks turn it: for rims, and where the chords have collapsed.
vec3s ss_carried_normal(const ss_cpu *cpu, size_t node);
