// The CPU's form of the animation line. Its kernels are written once, over "lanes", and compiled
// for one lane and for eight. Both do the same operations in the same order, and give the same
// bytes.
#pragma once

#include "base/cpu.h"
#include "base/parallel.h"
#include "play/player.h"

enum { SS_NODES_PER_RANGE = 2048, SS_LINKS_PER_RANGE = 1024 };

typedef struct {
    const ss_plan *plan;
    // The nodes of a packet mostly follow the same blocks. Packet p follows blocks[k], with the
    // weights weights[k][node], for k in [starts[p], starts[p + 1]).
    size_t *starts;
    uint32_t *blocks;
    float (*weights)[SS_PACKET];

    // Position and radius; the radius is negative in a mirror image.
    vec4s *nodes[2];
    uint8_t *needy;      // a bit for each link that may have new surfels
    uint64_t *first_new; // for each range of links, and one more

    // The step at hand.
    const ss_pose *pose;
    ss_node_set set;
    float coarsening;
    ss_surfel_arrays out;
} ss_cpu;

typedef struct {
    ss_range_fn *move_nodes, *write_soft; // over nodes
    ss_range_fn *count_new, *write_new;   // over links
} ss_kernels;

extern const ss_kernels ss_scalar_kernels;
#if SS_HAS_AVX2
extern const ss_kernels ss_avx2_kernels;
#endif

// A node's normal as its blocks turn it: for rims, and where the chords have collapsed.
vec3s ss_carried_normal(const ss_cpu *cpu, size_t node);
