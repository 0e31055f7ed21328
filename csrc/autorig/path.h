// Runs of contours, and the curves through their centres.
#pragma once

#include "autorig/reeb.h"
#include "solid/curve.h"

// From the source outward.
typedef struct {
    size_t count;
    uint32_t contours[SS_CURVE_ROOM];
} ss_path;

// From `first` up to `last`. It starts at the source if `first` is not below `last`.
void ss_find_path(const ss_reeb *reeb, uint32_t first, uint32_t last, ss_path *path);

void ss_reverse_path(ss_path *path);

// Leaves out contours that crowd, since their jitter would count as length.
void ss_follow_path(ss_curve *curve, const ss_reeb *reeb, const ss_path *path);
