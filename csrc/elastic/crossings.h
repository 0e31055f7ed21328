// Samples of the soft surface, each on the way from one block to another.
#pragma once

#include "elastic/rods.h"

typedef struct {
    vec3s position;
    float level;             // from 0 at the lower block to 1, as the modes have it
    float share;             // of the surfel that no third block has
    float area, conductance; // the second is the first, times the level's squared slope
} ss_crossing;

typedef struct {
    size_t count;
    ss_crossing *at;
    ss_keyed *by_pair; // sorted by the ss_pair_key of the two blocks
} ss_crossings;

ss_status ss_sample_crossings(ss_arena *arena, const ss_elastic_source *source, ss_crossings *out);
