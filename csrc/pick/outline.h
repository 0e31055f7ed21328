// A brush stroke or a lasso on the screen, made ready for many inside tests.
#pragma once

#include "base/arena.h"
#include "geometry/vec.h"

enum { SS_OUTLINE_BANDS = 64, SS_OUTLINE_MAX_CORNERS = 1 << 16 };

typedef struct {
    // Pixels. With a radius they are a stroke's path, and with none a lasso's corners.
    const vec2s *corners;
    size_t count;
    float radius;

    vec2s low, high; // the bounding box, in pixels
    // The edges that reach each level band of that box, by their first corner.
    float bands_a_pixel;
    size_t starts[SS_OUTLINE_BANDS + 1];
    uint32_t *edges;
} ss_outline;

// Checks the first three fields, and fills in the others.
ss_status ss_outline_prepare(ss_job *job, ss_arena *arena, ss_outline *outline);

// A lasso holds all that it winds round, however often it crosses itself.
bool ss_outline_contains(const ss_outline *outline, vec2s place);
