// A model made ready for posing, on either device. Posing does not change it.
//
// A node is a soft surfel, or a hard one at a rim that links or chords refer to. Nodes are measured
// from `centre` in units of `unit`, a power of two near the spacing, so that float32 does as well
// for a model of any size and place. Nodes and links come in whole packets; the padding is harmless
// to compute.
#pragma once

#include "base/packet.h"
#include "elastic/rods.h"
#include "records/model.h"

enum { SS_WEIGHTS = 4 };

// The structs below have the same layout in the shaders.
typedef struct {
    uint32_t blocks[SS_WEIGHTS];
    float weights[SS_WEIGHTS];
} ss_influences;

typedef struct {
    vec3s weights;
    float share;  // their sum: how much of the node's motion the cage gives
    vec3s offset; // from the cage at rest, times the share
    float unused;
    uint32_t corners[4]; // three vertices of the refined cage
} ss_rider;

// The baked normal n, measured against the chords t and s at rest: n.t and n.s over the radius, and
// n along their cross product. All zero where the chords are no use.
typedef struct {
    vec4s terms;
    uint32_t ends[4];
} ss_chords;

typedef struct {
    vec3s normal;
    uint8_t color[4];
} ss_look;

// Edge k runs from corner k to the next. `rest` holds the length up to which each edge needs
// nothing, in steps of its mean radius, and above those a bit for each edge that this link fills,
// of the two that share it.
typedef struct {
    uint32_t corners[3], rest;
} ss_link;

// The links along an edge, each as 3 * link + the edge's number in it. On a border both are the
// same, and where more than two links meet, the edge is listed again.
typedef struct {
    uint32_t sides[2];
} ss_link_edge;

#define SS_REST_BITS 9
#define SS_REST_STEPS 64
#define SS_OWNER_SHIFT (3 * SS_REST_BITS)

typedef struct {
    ss_model model;
    vec3s centre;
    double unit;
    float reach; // no surfel is further from `centre` along any axis

    size_t node_count, link_count;
    vec4s *rest; // position and radius
    ss_influences *influences;
    ss_chords *chords;
    ss_look *looks;
    ss_link *links;
    size_t edge_count;
    ss_link_edge *edges; // in the order of their lower nodes

    // Run r of hard surfels, all of one block, is [hard_runs[r], hard_runs[r + 1]).
    size_t hard_run_count;
    uint32_t *hard_runs;

    // The blocks in an order in which each comes after its neighbour `parents[block]`, if any.
    uint32_t *tree_order, *parents;

    size_t motion_count; // of the blocks, and then of the modes
    ss_rods elastic;
    bool *is_flipped; // for each block; the player's to write

    bool caged;
    ss_rider *riders; // NULL with no cage
    ss_cage cage;     // its buffers are the player's to write
    size_t cage_block_count;
    uint32_t *cage_blocks; // those that move it
    mat4s *carrier_maps;   // for each block; the player's to write
} ss_plan;

// The plan keeps using the model's arrays.
ss_status ss_plan_build(ss_job *job, ss_arena *arena, const ss_model *model, ss_plan *plan);

// Only what the main part needs: the units, the hard runs and the tree of blocks.
ss_status ss_plan_blocks(ss_job *job, ss_arena *arena, const ss_model *model, ss_plan *plan);

// Frees `rest`, `chords` and `riders`, which each backend keeps in a form of its own.
void ss_plan_trim(ss_arena *arena, ss_plan *plan);

static inline size_t ss_whole_packets(size_t count) {
    return (count + SS_PACKET - 1) / SS_PACKET * SS_PACKET;
}

static inline ss_status ss_damaged_model(ss_job *job) {
    return SS_FAIL(job, SS_BAD_INPUT,
                   "the model is damaged: an index or size is out of range; bake it again");
}

static inline vec3s ss_to_plan(const ss_plan *plan, vec3s position) {
    return v3_scale(v3_sub(position, plan->centre), (float)(1 / plan->unit));
}
