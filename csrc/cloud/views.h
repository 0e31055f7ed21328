// Draws a cloud from all round, and measures how much of each patch shows in each view.
#pragma once

#include "cloud/point_surface.h"

// Views 2i and 2i + 1 look along one axis, from its two ends.
enum { SS_VIEWS = 48, SS_LEADERS = 256 };

// In pixels, weighted by how squarely they are seen.
typedef struct {
    float shown[SS_VIEWS]; // of the front, less those of the back
    float seen[SS_VIEWS];  // of both
} ss_exposure;

// Patches are listed from the largest down, without the smallest.
typedef struct {
    size_t count;
    size_t leaders;  // the first SS_LEADERS at most, which the views are framed on
    uint32_t *sites; // each one's first, whose normal is its front
    float *sizes;    // about how many sites each has
    ss_exposure *exposures;
} ss_views;

// `patches` is as for ss_find_visibility. With nothing to compare, `count` is zero.
ss_status ss_draw_views(ss_job *job, ss_arena *arena, const ss_point_surface *surface,
                        const uint32_t *patches, ss_views *views);
