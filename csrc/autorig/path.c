#include "autorig/path.h"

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

void ss_follow_path(ss_curve *curve, const ss_reeb *reeb, const ss_path *path) {
    for (size_t k = 0; k < path->count; k++) {
        const ss_contour *contour = &reeb->contours[path->contours[k]];
        const vec3s place = contour->center;
        const float radius = contour->radius;
        if (curve->count && k + 1 < path->count &&
            v3_distance(curve->knots[curve->count - 1].place, place) < glm_max(1, 0.25F * radius))
            continue;
        ss_extend_curve(curve, place, radius);
    }
}
