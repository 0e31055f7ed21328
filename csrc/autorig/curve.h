// A line through the centres of contours, measured along its length.
#pragma once

#include "autorig/reeb.h"

enum { SS_CURVE_ROOM = SS_LEVELS + 8 };

typedef struct {
    vec3s place;
    float radius;
    float along; // arc length from the first knot, in spacings
} ss_knot;

// It starts zeroed.
typedef struct {
    size_t count;
    ss_knot knots[SS_CURVE_ROOM];
} ss_curve;

// Contours in a row, from the source outward.
typedef struct {
    size_t count;
    uint32_t contours[SS_CURVE_ROOM];
    vec3s side; // unless it is zero, the path keeps to the lobes on that side
} ss_path;

// From `first` up to `last`. It starts at the source if `first` is not below `last`.
void ss_find_path(const ss_reeb *reeb, uint32_t first, uint32_t last, ss_path *path);

void ss_reverse_path(ss_path *path);

void ss_extend_curve(ss_curve *curve, vec3s place, float radius);

// Leaves out contours that crowd, since their jitter would count as length.
void ss_follow_path(ss_curve *curve, const ss_reeb *reeb, const ss_path *path);

static inline float ss_curve_length(const ss_curve *curve) {
    return curve->knots[curve->count - 1].along;
}

// `share` runs from 0 to 1.
ss_knot ss_curve_at(const ss_curve *curve, float share);

float ss_mean_radius(const ss_curve *curve);

// The share, within `leeway` of the `usual` one, at which the curve narrows or bends most.
float ss_find_narrowing(const ss_curve *curve, float usual, float leeway);

// How unlike two curves are in length and girth, back from their ends. It is 0 for copies.
float ss_dissimilarity(const ss_curve *a, const ss_curve *b);
