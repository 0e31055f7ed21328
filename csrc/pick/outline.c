// Tests points against a stroke by distance, or a lasso by winding number, with the edges in bands.
#include "pick/outline.h"

#include "base/parallel.h"

#include <string.h>

static const float FURTHEST_PIXEL = 1e7F;

static size_t band_of(const ss_outline *outline, float y) {
    return (size_t)glm_clamp((y - outline->low.y) * outline->bands_a_pixel, 0,
                             SS_OUTLINE_BANDS - 1);
}

// A lasso closes, and a stroke ends in a dab.
static vec2s end_of(const ss_outline *outline, size_t edge) {
    if (edge + 1 < outline->count) return outline->corners[edge + 1];
    return outline->corners[outline->radius > 0 ? edge : 0];
}

static void bands_of(const ss_outline *outline, size_t edge, size_t *first, size_t *last) {
    const float start = outline->corners[edge].y, end = end_of(outline, edge).y;
    *first = band_of(outline, fminf(start, end) - outline->radius);
    *last = band_of(outline, fmaxf(start, end) + outline->radius);
}

ss_status ss_outline_prepare(ss_job *job, ss_arena *arena, ss_outline *outline) {
    if (outline->count > SS_OUTLINE_MAX_CORNERS)
        return SS_FAIL(job, SS_PAST_LIMIT, "the path has over %d points; draw a shorter one",
                       SS_OUTLINE_MAX_CORNERS);
    if (outline->count == 0) return SS_FAIL(job, SS_BAD_INPUT, "the path has no points");
    bool is_near = outline->radius >= 0 && outline->radius < FURTHEST_PIXEL;
    vec2s low = outline->corners[0], high = low;
    for (size_t i = 0; i < outline->count; i++) {
        const vec2s corner = outline->corners[i];
        is_near &= fabsf(corner.x) < FURTHEST_PIXEL && fabsf(corner.y) < FURTHEST_PIXEL;
        low = glms_vec2_minv(low, corner);
        high = glms_vec2_maxv(high, corner);
    }
    if (!is_near) return SS_FAIL(job, SS_BAD_INPUT, "the path and its radius must be in pixels");
    outline->low = glms_vec2_subs(low, outline->radius);
    outline->high = glms_vec2_adds(high, outline->radius);
    outline->bands_a_pixel = SS_OUTLINE_BANDS / fmaxf(outline->high.y - outline->low.y, 1);

    size_t first, last, next[SS_OUTLINE_BANDS];
    memset(outline->starts, 0, sizeof outline->starts);
    for (size_t edge = 0; edge < outline->count; edge++)
        for (bands_of(outline, edge, &first, &last); first <= last; first++)
            outline->starts[first + 1]++;
    SS_ALLOC(arena, outline->edges, ss_running_sum(outline->starts, SS_OUTLINE_BANDS));
    memcpy(next, outline->starts, sizeof next);
    for (uint32_t edge = 0; edge < outline->count; edge++)
        for (bands_of(outline, edge, &first, &last); first <= last; first++)
            outline->edges[next[first]++] = edge;
    return SS_OK;
}

bool ss_outline_contains(const ss_outline *outline, vec2s place) {
    const size_t band = band_of(outline, place.y);
    int winding = 0;
    for (size_t i = outline->starts[band]; i < outline->starts[band + 1]; i++) {
        const vec2s start = outline->corners[outline->edges[i]];
        const vec2s end = end_of(outline, outline->edges[i]);
        const vec2s along = glms_vec2_sub(end, start), offset = glms_vec2_sub(place, start);
        if (outline->radius > 0) {
            const float length2 = glms_vec2_norm2(along);
            const float share =
                length2 > 0 ? glm_clamp_zo(glms_vec2_dot(offset, along) / length2) : 0;
            const vec2s away = glms_vec2_sub(offset, glms_vec2_scale(along, share));
            if (glms_vec2_norm2(away) <= outline->radius * outline->radius) return true;
        } else if ((start.y <= place.y) != (end.y <= place.y)) {
            const int way = along.y > 0 ? 1 : -1;
            if (glms_vec2_cross(along, offset) * (float)way > 0) winding += way;
        }
    }
    return winding != 0;
}
