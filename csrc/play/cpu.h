// The CPU's form of the animation line. Its kernels are written once, over "lanes", and compiled
// for one lane and for SIMD. All do the same operations in the same order, and give the same bytes.
#pragma once

#include "base/parallel.h"
#include "play/packets.h"
#include "play/player.h"
#include "play/tiles.h"

#include <stdatomic.h>

enum { SS_LINKS_PER_BATCH = 1024 };

// Consecutive links. Finding edges that have grown marks their links, and counting keeps those of
// them that need new surfels.
typedef struct {
    atomic_uchar marks[SS_LINKS_PER_BATCH];
    atomic_bool marked;
    uint16_t needy_count, needy[SS_LINKS_PER_BATCH];
    uint64_t new_count, first_new;
} ss_link_batch;

typedef struct {
    const ss_plan *plan;
    ss_packets packets;
    ss_tiles tiles;
    // Position and radius; the radius is negative in a mirror image.
    vec4s *nodes[2];
    ss_link_batch *batches;
    size_t batch_count;

    // The step at hand.
    const ss_pose *pose;
    ss_node_set set;
    float coarsening;
    ss_surfel_arrays out;
} ss_cpu;

// Surfels of a model that all move by one block's matrix, to the rows of `out` from `row` on.
typedef struct {
    const ss_plan *plan;
    const ss_pose *pose;
    uint32_t block;
    size_t first, count, row;
    float coarsening;
} ss_rigid_run;

typedef struct {
    ss_range_fn *move_nodes, *mark_links, *write_soft; // over tiles
    ss_range_fn *count_new, *write_new;                // over batches
    void (*write_rigid)(const ss_rigid_run *run, const ss_surfel_arrays *out);
} ss_kernels;

extern const ss_kernels ss_scalar_kernels, ss_simd_kernels;

const ss_kernels *ss_kernels_in_use(void);

// A node's normal as its blocks turn it: for rims, and where the chords have collapsed.
vec3s ss_carried_normal(const ss_cpu *cpu, size_t node);
