// Polylines through the centres of contours: sampling them by arc length, and comparing them.
#include "autorig/curve.h"

enum { STEPS = 16 };
// What a radian of bend counts for, and a place at the end of the leeway against it, in logarithms
// of the radius.
static const float BEND = 0.25F, UNUSUAL = 0.15F;

void ss_find_path(const ss_reeb *reeb, uint32_t first, uint32_t last, ss_path *path) {
    *path = (ss_path){0};
    for (uint32_t r = last; r != SS_NONE && path->count < SS_CURVE_ROOM;
         r = reeb->contours[r].parent) {
        path->contours[path->count++] = r;
        if (r == first) break;
    }
    ss_reverse_path(path);
}

void ss_reverse_path(ss_path *path) {
    for (size_t k = 0; k < path->count / 2; k++) {
        const uint32_t contour = path->contours[k];
        path->contours[k] = path->contours[path->count - 1 - k];
        path->contours[path->count - 1 - k] = contour;
    }
}

void ss_extend_curve(ss_curve *curve, vec3s place, float radius) {
    if (curve->count == SS_CURVE_ROOM) return;
    const ss_knot *last = curve->count ? &curve->knots[curve->count - 1] : NULL;
    const float along = last ? last->along + v3_distance(last->place, place) : 0;
    curve->knots[curve->count++] = (ss_knot){place, radius, along};
}

void ss_follow_path(ss_curve *curve, const ss_reeb *reeb, const ss_path *path) {
    for (size_t k = 0; k < path->count; k++) {
        const ss_contour *contour = &reeb->contours[path->contours[k]];
        const float side = glm_signf(v3_dot(contour->lobe, path->side));
        const vec3s place = v3_madd(contour->center, contour->lobe, side);
        const float radius =
            sqrtf(glm_max(glm_pow2(contour->radius) - side * side * v3_length2(contour->lobe), 0));
        if (curve->count && k + 1 < path->count &&
            v3_distance(curve->knots[curve->count - 1].place, place) < glm_max(1, 0.25F * radius))
            continue;
        ss_extend_curve(curve, place, radius);
    }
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
