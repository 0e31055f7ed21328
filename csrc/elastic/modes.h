// An elastic model adds modes to the blend of its blocks' motions. A mode is a change to a dual
// quaternion and its stretch, and has a weight that is a smooth bump across one gap. The weights
// come from the blocks' levels, which are their weights before easing.
#pragma once

#include "base/sort.h"
#include "geometry/weight_table.h"

enum { SS_GAP_MODES = 4, SS_MOST_PAIRS = 6, SS_MOST_MODES = SS_MOST_PAIRS * SS_GAP_MODES };

// Gap g has the modes from g * SS_GAP_MODES on.
typedef struct {
    size_t count;
    ss_keyed *pairs; // the ss_pair_key of two blocks, rising, and their gap
} ss_gap_list;

// SS_NONE if the two blocks have no modes.
uint32_t ss_gap_between(const ss_gap_list *gaps, uint32_t a, uint32_t b);

// The modes at one place.
typedef struct {
    int count;
    uint32_t modes[SS_MOST_MODES];
    uint8_t slots[SS_MOST_PAIRS]
                 [2]; // of each gap's blocks among the place's, the lower block first
} ss_mode_set;

// A place has SS_INFLUENCES blocks and levels.
void ss_find_modes(const ss_gap_list *gaps, const uint32_t *blocks, const float *levels,
                   ss_mode_set *found);

// `levels` are the blocks', at that place or near it.
void ss_weigh_modes(const ss_mode_set *set, const float *levels, float *out);
