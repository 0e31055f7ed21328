// A plan's arrays as the CPU's kernels read them: eight nodes or edges side by side.
#pragma once

#include "play/plan.h"

typedef float ss_floats[SS_PACKET];

// Packets name a row of a table by its place, in steps that x86 can scale within an address.
typedef uint32_t ss_places[SS_PACKET];
enum { SS_PLACE_BYTES = 8, SS_PLACES_PER_NODE = sizeof(vec4s) / SS_PLACE_BYTES };

typedef struct {
    ss_floats position[3], radius;
} ss_rest_packet;

typedef struct {
    ss_floats weights[3], offset[3];
    ss_places corners[3];
} ss_rider_packet;

typedef struct {
    ss_floats terms[3];
    ss_places ends[4];
} ss_chord_packet;

typedef struct {
    ss_places ends[2];
    ss_floats limit2; // an edge whose squared length is no more than this needs nothing
} ss_edge_packet;

typedef struct {
    ss_rest_packet *rest;
    ss_rider_packet *riders; // NULL with no cage
    ss_chord_packet *chords;
    ss_edge_packet *edges;
    // The nodes of a packet mostly follow the same blocks. Packet p follows blocks[k], with the
    // weights weights[k], for k in [starts[p], starts[p + 1]).
    uint32_t *starts, *blocks;
    ss_floats *weights;
} ss_packets;

ss_status ss_packets_build(ss_job *job, ss_arena *arena, const ss_plan *plan, ss_packets *packets);
