// Each thread takes a strip of rows, and goes through the footprints that reach it. This does what
// gaussian_blend.glsl and resolve.glsl do, with the cut-offs of gaussian_splatting.glsl.
#include "gl/gaussian_strips.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <string.h>

enum { WIDE = 8, ROWS = 16, BATCH_STRIPS = 32, RANGE = 1 << 13, SIFTED = 1024, AHEAD = 8 };
static const float FAINTEST = 1.F / 255, DENSEST = 0.99F, HIDDEN = 1e-4F;

typedef float floats __attribute__((vector_size(WIDE * sizeof(float))));
typedef int32_t masks __attribute__((vector_size(WIDE * sizeof(float))));

// WIDE pixels: their premultiplied colour, and how much of what lies behind still shows.
typedef struct {
    floats red, green, blue, clear;
} run;

typedef struct {
    uint16_t first, end;
} row_span;

typedef struct {
    const ss_footprint *footprints;
    size_t count, runs_a_row, first_strip;
    row_span *spans;
    run *runs;
    const ss_gl_picture *picture;
    uint8_t *rgba;
} blending;

static inline int clipped(float value, int most) {
    return value > 0 ? value < (float)most ? (int)value : most : 0;
}

// For halves that are finite and not negative.
static inline float float_of(uint16_t half) {
    return ss_float_from_bits(half & 0x7C00 ? ((uint32_t)half << 13) + 0x38000000 : 0);
}

static inline float opacity_of(const ss_footprint *own) {
    return (float)own->opacity * (1.F / UINT16_MAX);
}

// In sigmas, squared.
static inline float reach_of(const ss_footprint *own) {
    return 2 * logf(opacity_of(own) / FAINTEST);
}

static inline float variance_down(const ss_footprint *own) {
    const float along = own->sigmas[0] * own->axis_y, across = own->sigmas[1] * own->axis_x;
    return along * along + across * across;
}

static void find_spans(void *context, size_t begin, size_t end) {
    const blending *task = context;
    const int height = task->picture->height;
    for (size_t i = begin; i < end; i++) {
        const ss_footprint *own = &task->footprints[i];
        const float middle = own->y + 0.5F * (float)(height + 1);
        const float reach = sqrtf(reach_of(own) * variance_down(own));
        task->spans[i] = (row_span){(uint16_t)clipped(middle - reach, height),
                                    (uint16_t)clipped(middle + reach, height)};
    }
}

// `rows` starts with the row `first`.
__attribute__((always_inline)) static inline void
blend(const blending *task, const ss_footprint *own, run *rows, int first, int end) {
    const int width = task->picture->width;
    const float x = own->x + 0.5F * (float)(width - 1);
    const float y = own->y + 0.5F * (float)(task->picture->height - 1);
    const float major = own->sigmas[0], minor = own->sigmas[1], reach = reach_of(own);
    // Along each row it is a Gaussian of one width, whose middle moves by `lean` for each row.
    const float by_row = 1 / variance_down(own), opacity = opacity_of(own);
    const float lean = (major * major - minor * minor) * own->axis_x * own->axis_y * by_row;
    const float sigma = major * minor * sqrtf(by_row), by_column = 1 / sigma;
    const float red = float_of(own->halves[0]), green = float_of(own->halves[1]);
    const float blue = float_of(own->halves[2]);
    const floats columns = {0, 1, 2, 3, 4, 5, 6, 7}, densest = (floats){0} + DENSEST;
    for (int row = first; row < end; row++, rows += task->runs_a_row) {
        const float down = (float)row - y, middle = x + lean * down, least = down * down * by_row;
        const float half = sigma * sqrtf(reach > least ? reach - least : 0);
        const int right = clipped(middle + half + 1, width);
        for (int left = clipped(middle - half + 1, width) & -WIDE; left < right; left += WIDE) {
            run *pixels = &rows[left / WIDE];
            const floats across = (columns + ((float)left - middle)) * by_column;
            const floats distance = across * across + least, t = distance * (-1.F / 16);
            const masks shows = (distance <= reach) & (pixels->clear > HIDDEN);
            // exp(-distance / 2) is exp(t) to the eighth.
            floats alpha = (1 + t) + t * t * ((1.F / 2 + t * (1.F / 6)) + t * t * (1.F / 26));
            alpha *= alpha;
            alpha *= alpha;
            alpha *= alpha * opacity;
            const masks is_dense = alpha > densest;
            alpha = (floats)((((masks)alpha & ~is_dense) | ((masks)densest & is_dense)) & shows);
            const floats share = alpha * pixels->clear;
            pixels->red += share * red;
            pixels->green += share * green;
            pixels->blue += share * blue;
            pixels->clear -= share;
        }
    }
}

static void finish_row(const ss_gl_picture *picture, const run *row, uint8_t *out) {
    const uint8_t *background = picture->background;
    for (int x = 0; x < picture->width; x++, out += 4) {
        const run *pixels = &row[x / WIDE];
        const int lane = x % WIDE;
        const float clear = pixels->clear[lane], behind = clear * (float)background[3] / 255;
        const float alpha = 1 - clear + behind;
        memcpy(out, background, 4);
        if (clear == 1 || alpha <= FAINTEST / 2) continue;
        const float sums[3] = {pixels->red[lane], pixels->green[lane], pixels->blue[lane]};
        for (int k = 0; k < 3; k++)
            out[k] = (uint8_t)clipped(
                (255 * sums[k] + behind * (float)background[k]) / alpha + 0.5F, 255);
        out[3] = (uint8_t)clipped(255 * alpha + 0.5F, 255);
    }
}

SS_ALSO_AVX2 static void blend_strip(void *context, size_t slot, size_t unused) {
    (void)unused;
    const blending own = *(blending *)context, *task = &own;
    const ss_gl_picture *picture = task->picture;
    const int top = (int)(task->first_strip + slot) * ROWS;
    const int bottom = top + ROWS < picture->height ? top + ROWS : picture->height;
    run *runs = task->runs + slot * ROWS * task->runs_a_row;
    for (size_t i = 0; i < ROWS * task->runs_a_row; i++)
        runs[i] = (run){.clear = (floats){0} + 1};
    uint32_t found[SIFTED + AHEAD] = {0};
    for (size_t start = 0; start < task->count; start += SIFTED) {
        size_t found_count = 0;
        for (size_t i = start, end = ss_least(start + SIFTED, task->count); i < end; i++) {
            found[found_count] = (uint32_t)i;
            found_count += (task->spans[i].first < bottom) & (task->spans[i].end > top);
        }
        for (size_t k = 0; k < found_count; k++) {
            __builtin_prefetch(&task->footprints[found[k + AHEAD]]);
            const row_span span = task->spans[found[k]];
            const int first = span.first > top ? span.first : top;
            blend(task, &task->footprints[found[k]],
                  runs + (size_t)(first - top) * task->runs_a_row, first,
                  span.end < bottom ? span.end : bottom);
        }
    }
    for (int row = top; row < bottom; row++)
        finish_row(picture, runs + (size_t)(row - top) * task->runs_a_row,
                   task->rgba + 4 * (size_t)row * (size_t)picture->width);
}

ss_status ss_blend_strips(ss_job *job, ss_arena *arena, const ss_footprint *footprints,
                          size_t count, const ss_gl_picture *picture, uint8_t *rgba) {
    const size_t strips = ss_range_count((size_t)picture->height, ROWS);
    blending task = {footprints, count, ss_range_count((size_t)picture->width, WIDE),
                     .picture = picture};
    task.rgba = rgba;
    SS_ALLOC(arena, task.spans, count);
    SS_ALLOC(arena, task.runs, ss_least(strips, BATCH_STRIPS) * ROWS * task.runs_a_row);
    ss_parallel_for(count, RANGE, find_spans, &task);
    for (; task.first_strip < strips; task.first_strip += BATCH_STRIPS) {
        SS_TRY(ss_job_poll(job));
        ss_parallel_for(ss_least(strips - task.first_strip, BATCH_STRIPS), 1, blend_strip, &task);
    }
    return SS_OK;
}
