// A line through the middle of a limb, measured along its length.
#pragma once

#include "geometry/vec.h"

#include <stddef.h>

enum { SS_CURVE_ROOM = 320 };

typedef struct {
    vec3s place;
    float radius;
    float along; // arc length from the first knot
} ss_knot;

// It starts zeroed.
typedef struct {
    size_t count;
    ss_knot knots[SS_CURVE_ROOM];
} ss_curve;

void ss_extend_curve(ss_curve *curve, vec3s place, float radius);

static inline float ss_curve_length(const ss_curve *curve) {
    return curve->knots[curve->count - 1].along;
}

// `share` runs from 0 to 1.
ss_knot ss_curve_at(const ss_curve *curve, float share);

// The unit vector between two shares.
static inline vec3s ss_curve_way(const ss_curve *curve, float from, float to) {
    return v3_unit_or(v3_sub(ss_curve_at(curve, to).place, ss_curve_at(curve, from).place),
                      (vec3s){{1, 0, 0}});
}

float ss_mean_radius(const ss_curve *curve);

// The share, within `leeway` of the `usual` one, at which the curve narrows or bends most.
float ss_find_narrowing(const ss_curve *curve, float usual, float leeway);

// How unlike two curves are in length and girth, back from their ends. It is 0 for copies.
float ss_dissimilarity(const ss_curve *a, const ss_curve *b);
