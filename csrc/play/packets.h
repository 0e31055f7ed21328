// A plan's arrays as the CPU's kernels read them: eight nodes or edges side by side.
#pragma once

#include "play/motion.h"
#include "play/packed_weights.h"

// Packets name a row of a table by its place, in steps that x86 can scale within an address.
typedef uint32_t ss_places[SS_PACKET];
enum { SS_PLACE_BYTES = 8, SS_PLACES_PER_NODE = sizeof(vec4s) / SS_PLACE_BYTES };

enum { SS_NODES_PER_TILE = 512 };

typedef struct {
    ss_floats weights[3];
    ss_places corners[3];
} ss_rider_packet;

// What all of some nodes need of the cage. Kernels leave out the terms that then count for nothing.
typedef enum {
    SS_UNCAGED,
    SS_SHARED,  // their blocks and the cage each give a share
    SS_CARRIED, // the cage gives all
    SS_SEATED,  // they lie in its triangles, as a skin's do
} ss_riding;

static inline ss_riding ss_joint_riding(ss_riding a, ss_riding b) {
    const ss_riding lower = a < b ? a : b;
    return a != b && lower == SS_UNCAGED ? SS_SHARED : lower;
}

typedef struct {
    ss_floats terms[3];
    ss_places ends[4];
} ss_chord_packet;

// One cache line. An edge whose squared length is no more than its `limit2` needs nothing. The low
// 16 bits of that float are the place of its lower node, from the start of the packet's tile.
typedef struct {
    ss_places higher;
    union {
        ss_floats limit2;
        uint32_t lower[SS_PACKET];
    };
} ss_edge_packet;

// The two links along an edge, as wings.
typedef struct {
    // The first, turned so that the edge is its edge 0. Of `rest` it keeps what concerns that edge.
    ss_link link;
    uint32_t far_corner; // of the second
} ss_wings;

// In a link's `rest`: the normal of some corner cannot be read from the frame as a row of four
// floats. Hard nodes are not in the frame, and after the last soft one another thread writes.
#define SS_AT_RIM (1U << 30)

static inline uint32_t ss_rim_flag(const ss_plan *plan, const ss_link *link) {
    const size_t end = plan->model.soft_count;
    return link->corners[0] + 1 < end && link->corners[1] + 1 < end && link->corners[2] + 1 < end
               ? 0
               : SS_AT_RIM;
}

typedef struct {
    ss_vector_packet *positions;
    float *radii;
    // These three are NULL with no cage.
    ss_rider_packet *riders;
    ss_vector_packet *offsets;
    uint8_t *riding; // an ss_riding for each packet
    ss_chord_packet *chords;
    ss_edge_packet *edges;
    ss_wings *wings;  // of each edge
    uint32_t *colors; // of each node, and three more so that a row of four can be read
    ss_packed_weights pulls;
} ss_packets;

// The tile that holds the lower node of the packet's first edge.
static inline size_t ss_tile_of_edges(const ss_packets *packets, size_t packet) {
    const uint32_t *corners = packets->wings[packet * SS_PACKET].link.corners;
    return (corners[0] < corners[1] ? corners[0] : corners[1]) / SS_NODES_PER_TILE;
}

ss_status ss_packets_build(ss_job *job, ss_arena *arena, const ss_plan *plan, ss_packets *packets);
