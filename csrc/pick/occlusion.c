// Draws the occlusion buffer in bands of rows: a depth test for discs, and front-to-back
// transmittance for Gaussians.
#include "pick/occlusion.h"

#include "base/parallel.h"

#include <string.h>

enum { BAND_ROWS = 32 };
static const float MIN_TRANSMITTANCE = 0.05F;

typedef struct {
    const ss_screen_ellipse *ellipses;
    // Nearest first. Opaque discs need no order, and have none.
    const ss_keyed *order;
    size_t count;
    const ss_occlusion *occlusion;
    float *transmittance;
    // The footprints that reach each band of rows, in that order.
    size_t *starts;
    uint32_t *members;
} drawing;

// The pixels, of `size` from `first` on, whose centres are within reach.
static void span_of(float center, float reach, int first, int size, int *begin, int *end) {
    const float middle = center - (float)first;
    *begin = (int)glm_clamp(middle - reach + 0.5F, 0, (float)size);
    *end = (int)glm_clamp(middle + reach + 0.5F, 0, (float)size);
}

static void draw_ellipse(const drawing *work, const ss_screen_ellipse *ellipse, int first_row,
                         int rows) {
    const ss_occlusion *occlusion = work->occlusion;
    int left, right, bottom, top;
    span_of(ellipse->center.x, ellipse->reach.x, occlusion->left, occlusion->width, &left, &right);
    span_of(ellipse->center.y, ellipse->reach.y, occlusion->bottom + first_row, rows, &bottom,
            &top);
    for (int row = first_row + bottom; row < first_row + top; row++) {
        const float y = (float)(occlusion->bottom + row) + 0.5F - ellipse->center.y;
        for (int column = left; column < right; column++) {
            const size_t pixel = (size_t)row * (size_t)occlusion->width + (size_t)column;
            if (occlusion->depths[pixel] <= ellipse->depth) continue;
            const float x = (float)(occlusion->left + column) + 0.5F - ellipse->center.x;
            const float distance2 = ss_ellipse_distance2(ellipse, x, y);
            if (!work->transmittance) {
                if (distance2 <= 1) occlusion->depths[pixel] = ellipse->depth;
            } else if (distance2 <= SS_OCCLUSION_SIGMAS * SS_OCCLUSION_SIGMAS) {
                work->transmittance[pixel] *= 1 - ellipse->opacity * expf(-distance2 / 2);
                if (work->transmittance[pixel] < MIN_TRANSMITTANCE)
                    occlusion->depths[pixel] = ellipse->depth;
            }
        }
    }
}

static void draw_band(void *context, size_t begin, size_t end) {
    const drawing *work = context;
    const size_t band = begin / BAND_ROWS, width = (size_t)work->occlusion->width;
    for (size_t pixel = begin * width; pixel < end * width; pixel++) {
        work->occlusion->depths[pixel] = INFINITY;
        if (work->transmittance) work->transmittance[pixel] = 1;
    }
    for (size_t i = work->starts[band]; i < work->starts[band + 1]; i++) {
        if (i + 8 < work->starts[band + 1])
            __builtin_prefetch(&work->ellipses[work->members[i + 8]]);
        draw_ellipse(work, &work->ellipses[work->members[i]], (int)begin, (int)(end - begin));
    }
}

static ss_status sort_by_depth(ss_arena *arena, drawing *work) {
    ss_keyed *order;
    SS_ALLOC(arena, order, work->count);
    for (uint32_t i = 0; i < work->count; i++)
        order[i] = (ss_keyed){ss_depth_key(work->ellipses[i].depth), i};
    work->order = order;
    return ss_sort_keyed(order, work->count);
}

static ss_status sort_into_bands(ss_arena *arena, drawing *work) {
    const ss_occlusion *occlusion = work->occlusion;
    const size_t bands = ss_range_count((size_t)occlusion->height, BAND_ROWS);
    struct {
        uint16_t begin, end;
    } * spans;
    size_t *next;
    SS_ALLOC(arena, spans, work->count);
    SS_ALLOC(arena, next, bands);
    SS_ALLOC(arena, work->starts, bands + 1);
    for (size_t i = 0; i < work->count; i++) {
        const ss_screen_ellipse *ellipse = &work->ellipses[i];
        int bottom, top;
        span_of(ellipse->center.y, ellipse->reach.y, occlusion->bottom, occlusion->height, &bottom,
                &top);
        if (top <= bottom) continue;
        spans[i].begin = (uint16_t)(bottom / BAND_ROWS);
        spans[i].end = (uint16_t)ss_range_count((size_t)top, BAND_ROWS);
        for (size_t band = spans[i].begin; band < spans[i].end; band++)
            work->starts[band + 1]++;
    }
    SS_ALLOC(arena, work->members, ss_running_sum(work->starts, bands));
    memcpy(next, work->starts, bands * sizeof *next);
    for (uint32_t rank = 0; rank < work->count; rank++) {
        const uint32_t i = work->order ? work->order[rank].value : rank;
        for (size_t band = spans[i].begin; band < spans[i].end; band++)
            work->members[next[band]++] = i;
    }
    return SS_OK;
}

ss_status ss_occlusion_draw(ss_job *job, ss_arena *arena, const ss_screen_ellipse *ellipses,
                            size_t count, bool are_gaussian, ss_occlusion *occlusion) {
    const size_t pixels = (size_t)occlusion->width * (size_t)occlusion->height;
    drawing work = {.ellipses = ellipses, .count = count, .occlusion = occlusion};
    SS_ALLOC(arena, occlusion->depths, pixels);
    if (are_gaussian) {
        SS_ALLOC(arena, work.transmittance, pixels);
        SS_TRY(sort_by_depth(arena, &work));
    }
    SS_TRY(sort_into_bands(arena, &work));
    return ss_parallel_job(job, (size_t)occlusion->height, BAND_ROWS, draw_band, &work);
}

float ss_occlusion_depth(const ss_occlusion *occlusion, vec2s place) {
    const int column =
        (int)glm_clamp(place.x - (float)occlusion->left - 0.5F, 0, occlusion->width - 2);
    const int row =
        (int)glm_clamp(place.y - (float)occlusion->bottom - 0.5F, 0, occlusion->height - 2);
    const float *below =
        &occlusion->depths[(size_t)row * (size_t)occlusion->width + (size_t)column];
    const float *above = below + occlusion->width;
    return glm_max(glm_max(below[0], below[1]), glm_max(above[0], above[1]));
}
