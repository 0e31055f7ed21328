// Sampling polylines by arc length, and comparing them.
#include "solid/curve.h"

enum { STEPS = 16 };
// What a radian of bend counts for, and a place at the end of the leeway against it, in logarithms
// of the radius.
static const float BEND = 0.25F, UNUSUAL = 0.15F;

void ss_extend_curve(ss_curve *curve, vec3s place, float radius) {
    if (curve->count == SS_CURVE_ROOM) return;
    const ss_knot *last = curve->count ? &curve->knots[curve->count - 1] : NULL;
    const float along = last ? last->along + v3_distance(last->place, place) : 0;
    curve->knots[curve->count++] = (ss_knot){place, radius, along};
}

ss_knot ss_curve_at(const ss_curve *curve, float share) {
    const float along = glm_clamp_zo(share) * ss_curve_length(curve);
    const ss_knot *to = curve->knots;
    while (to < curve->knots + curve->count - 1 && to->along < along)
        to++;
    if (to == curve->knots) return *to;
    const ss_knot *from = to - 1;
    const float part = (along - from->along) / (to->along - from->along);
    return (ss_knot){glms_vec3_lerp(from->place, to->place, part),
                     glm_lerp(from->radius, to->radius, part), along};
}

static float step_share(int step) {
    return ((float)step + 0.5F) / STEPS;
}

float ss_mean_radius(const ss_curve *curve) {
    float sum = 0;
    for (int step = 0; step < STEPS; step++)
        sum += ss_curve_at(curve, step_share(step)).radius;
    return sum / STEPS;
}

static float girth_of(ss_knot knot) {
    return logf(knot.radius + 0.5F);
}

// Compares with both sides, so that a limb that merely tapers has no narrowing.
float ss_find_narrowing(const ss_curve *curve, float usual, float leeway) {
    float best = -INFINITY, found = usual;
    for (int step = -STEPS; step <= STEPS; step++) {
        const float off = (float)step / STEPS, share = usual + off * leeway;
        const ss_knot before = ss_curve_at(curve, share - leeway), at = ss_curve_at(curve, share),
                      after = ss_curve_at(curve, share + leeway);
        const float bend = v3_distance(v3_unit(v3_sub(at.place, before.place)),
                                       v3_unit(v3_sub(after.place, at.place)));
        const float score = (girth_of(before) + girth_of(after)) / 2 - girth_of(at) + BEND * bend -
                            UNUSUAL * off * off;
        if (score > best) best = score, found = share;
    }
    return found;
}

float ss_dissimilarity(const ss_curve *a, const ss_curve *b) {
    const float length_a = ss_curve_length(a) + 1, length_b = ss_curve_length(b) + 1;
    const float shared = glm_min(length_a, length_b);
    float sum = 0;
    for (int step = 0; step < STEPS; step++) {
        const float back = shared * step_share(step);
        sum += fabsf(girth_of(ss_curve_at(a, 1 - back / length_a)) -
                     girth_of(ss_curve_at(b, 1 - back / length_b)));
    }
    return sum / STEPS + 0.4F * fabsf(logf(length_a / length_b));
}
