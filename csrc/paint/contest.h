// Which label weighs most at each point of a triangle, and where two blocks tie.
#pragma once

#include "paint/zones.h"

enum { SS_MOST_RIVALS = 3 * SS_MOST_SHARES, SS_MOST_TIES = 3 * SS_MOST_RIVALS };

// The labels of one triangle in rising order, each with its weight at the three corners.
typedef struct {
    int count;
    int32_t labels[SS_MOST_RIVALS];
    vec3s weights[SS_MOST_RIVALS];
} ss_contest;

// The label that weighs most at a corner of the source. Here and below, the lower one wins a tie.
int32_t ss_corner_winner(const ss_zones *zones, size_t corner);

void ss_contest_open(const ss_zones *zones, size_t triangle, ss_contest *contest);

// Points are the weights of the source's three corners.
int32_t ss_contest_winner(const ss_contest *contest, vec3s point);

// The ends of the borders between blocks. Returns how many there are.
int ss_contest_ties(const ss_contest *contest, vec3s ties[SS_MOST_TIES][2]);
