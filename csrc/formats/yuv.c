// One pass does what would take a copy on white, another with even sides, and ffmpeg's conversion.
// The result is also under half the bytes to send to the encoder.
#include "formats/yuv.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

enum { ROW_PAIRS = 16 };
static const float RED = 0.2126F, BLUE = 0.0722F;

typedef struct {
    const uint8_t *rgba;
    size_t width, height;
    uint8_t *planes;
} conversion;

// How far a pixel is below white, times 255.
typedef struct {
    float red, blue, luma;
} darkness;

SS_INLINE darkness darkness_of(const uint8_t *pixel, uint8_t *luma) {
    uint32_t word;
    memcpy(&word, pixel, sizeof word);
    const float alpha = (float)(int)(word >> 24), red = (float)(int)(~word & 255) * alpha;
    const float green = (float)(int)(~word >> 8 & 255) * alpha;
    const float blue = (float)(int)(~word >> 16 & 255) * alpha;
    const float dark = RED * red + (1 - RED - BLUE) * green + BLUE * blue;
    *luma = (uint8_t)(int)(235.5F - dark * (219.F / (255 * 255)));
    return (darkness){red, blue, dark};
}

// `step` is from a pair's first pixel to its second.
SS_INLINE void convert_pairs(const uint8_t *restrict upper, const uint8_t *restrict lower,
                             size_t first, size_t end, size_t step, uint8_t *restrict upper_luma,
                             uint8_t *restrict lower_luma, uint8_t *restrict cb,
                             uint8_t *restrict cr) {
    const float scale = 112.F / (4 * 255 * 255);
    for (size_t x = first; x < end; x++) {
        const darkness a = darkness_of(upper + 8 * x, upper_luma + 2 * x);
        const darkness b = darkness_of(upper + 8 * x + step, upper_luma + 2 * x + 1);
        const darkness c = darkness_of(lower + 8 * x, lower_luma + 2 * x);
        const darkness d = darkness_of(lower + 8 * x + step, lower_luma + 2 * x + 1);
        const float luma = a.luma + b.luma + c.luma + d.luma;
        cb[x] = (uint8_t)(int)(128.5F +
                               (luma - a.blue - b.blue - c.blue - d.blue) * (scale / (1 - BLUE)));
        cr[x] =
            (uint8_t)(int)(128.5F + (luma - a.red - b.red - c.red - d.red) * (scale / (1 - RED)));
    }
}

SS_ALSO_AVX2 static void convert_rows(void *context, size_t begin, size_t end) {
    const conversion task = *(conversion *)context;
    const size_t pairs = (task.width + 1) / 2, plane = pairs * ((task.height + 1) / 2);
    for (size_t y = begin; y < end; y++) {
        const uint8_t *upper = task.rgba + 8 * y * task.width;
        const uint8_t *lower = 2 * y + 1 < task.height ? upper + 4 * task.width : upper;
        uint8_t *luma = task.planes + 4 * y * pairs, *cb = task.planes + 4 * plane + y * pairs;
        convert_pairs(upper, lower, 0, task.width / 2, 4, luma, luma + 2 * pairs, cb, cb + plane);
        convert_pairs(upper, lower, task.width / 2, pairs, 0, luma, luma + 2 * pairs, cb,
                      cb + plane);
    }
}

void ss_yuv_from_rgba(const uint8_t *rgba, size_t width, size_t height, uint8_t *planes) {
    conversion task = {.rgba = rgba, .width = width, .height = height};
    task.planes = planes;
    ss_parallel_for((height + 1) / 2, ROW_PAIRS, convert_rows, &task);
}
