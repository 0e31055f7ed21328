// Flood fill on a capture: the points that are connected to a seed.
#pragma once

#include "base/arena.h"
#include "geometry/vec.h"

enum { SS_FLOOD_NEIGHBORS = 11 };

// Which points touch. Nodes are the points in an order that keeps neighbours near in memory.
typedef struct {
    size_t count;
    const uint32_t *points; // of each node
    // SS_FLOOD_NEIGHBORS nodes for each, with SS_NONE in spare places. An edge counts both ways.
    const uint32_t *neighbors;
} ss_adjacency;

// Joins each point to its nearest ones, but not over a gap that is wide for the denser side.
ss_status ss_adjacency_of(ss_job *job, ss_arena *arena, const vec3s *positions, size_t count,
                          ss_adjacency *adjacency);

// `is_taken` says for each point whether the flood may enter it, and then whether it did.
ss_status ss_flood(ss_job *job, const ss_adjacency *adjacency, size_t seed, bool *is_taken);
