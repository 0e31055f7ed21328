// Reads the hardness map at each sample: the nearest texel, unfiltered.
#include "bake/blocks.h"

#include "bake/texels.h"
#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

// In levels of a channel.
enum { DARKEST_WHITE = 240, HALF_OPAQUE = 128, OPAQUE = 245, CALM_STEP = 12, SOLID_DRIFT = 2 };
// In texels.
enum { PLATEAU_RADIUS = 4, WIDEST_HAIRLINE = 6 };
enum { BATCH = 256, GRAIN = 8192 };

static const int DIRECTIONS[8][2] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                     {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "red is the lowest byte of a texel");
_Static_assert(DARKEST_WHITE == 0xF0, "white is told by the high bits of its channels");

static inline uint32_t texel_bits(const uint8_t *rgba) {
    uint32_t bits;
    memcpy(&bits, rgba, sizeof bits);
    return bits;
}

// The bytes of an ss_paint with no flags.
static inline uint32_t paint_bits(uint32_t texel) {
    const uint32_t high_bits = DARKEST_WHITE * 0x010101;
    const bool white = ((texel & high_bits) == high_bits) | (texel >> 24 < HALF_OPAQUE);
    return (white ? UINT32_MAX : texel) & 0xFFFFFF;
}

static ss_rgb paint_color(const uint8_t *rgba) {
    const uint32_t bits = paint_bits(texel_bits(rgba));
    return (ss_rgb){{(uint8_t)bits, (uint8_t)(bits >> 8), (uint8_t)(bits >> 16)}};
}

static bool is_white(ss_rgb color) {
    return ss_rgb_code(color) == ss_rgb_code(SS_WHITE);
}

static const uint8_t *probe(const ss_image *image, size_t x, size_t y, int direction,
                            int64_t steps) {
    x = ss_wrap_texel((int64_t)x + steps * DIRECTIONS[direction][0], image->width, SS_CLAMP);
    y = ss_wrap_texel((int64_t)y + steps * DIRECTIONS[direction][1], image->height, SS_CLAMP);
    return image->pixels + 4 * (y * image->width + x);
}

static inline int ring_range(const ss_image *image, size_t x, size_t y, int radius) {
    const uint8_t *centre = image->pixels + 4 * (y * image->width + x);
    int range = 0;
    for (int direction = 0; direction < 8; direction++) {
        const uint8_t *other = probe(image, x, y, direction, radius);
        if (memcmp(other, centre, 4) == 0) continue;
        const int distance = ss_rgb_distance(paint_color(other), paint_color(centre));
        if (distance > range) range = distance;
    }
    return range;
}

// White that a UV seam lets in has paint on one side only.
static bool is_hairline(const ss_image *image, size_t x, size_t y) {
    ss_rgb met[8];
    for (int direction = 0; direction < 8; direction++) {
        met[direction] = SS_WHITE;
        for (int steps = 1; steps <= WIDEST_HAIRLINE && is_white(met[direction]); steps++)
            met[direction] = paint_color(probe(image, x, y, direction, steps));
    }
    for (int direction = 0; direction < 4; direction++) {
        const ss_rgb a = met[direction], b = met[direction + 4];
        if (ss_rgb_distance(a, b) > SS_SAME_PAINT && ss_rgb_distance(a, SS_WHITE) > SS_SAME_PAINT &&
            ss_rgb_distance(b, SS_WHITE) > SS_SAME_PAINT)
            return true;
    }
    return false;
}

// Nearly all of a map is, and this tells so without a branch.
static bool is_flat(const ss_image *image, size_t x, size_t y) {
    if (x < PLATEAU_RADIUS || x + PLATEAU_RADIUS >= image->width || y < PLATEAU_RADIUS ||
        y + PLATEAU_RADIUS >= image->height)
        return false;
    const uint8_t *centre = image->pixels + 4 * (y * image->width + x);
    uint32_t differences = 0;
    for (int direction = 0; direction < 8; direction++) {
        const ptrdiff_t step =
            4 * (DIRECTIONS[direction][0] + DIRECTIONS[direction][1] * (ptrdiff_t)image->width);
        differences |= (texel_bits(centre + step) ^ texel_bits(centre)) |
                       (texel_bits(centre + PLATEAU_RADIUS * step) ^ texel_bits(centre));
    }
    return !differences;
}

static int judge_texel(const ss_image *image, size_t x, size_t y) {
    const uint8_t *rgba = image->pixels + 4 * (y * image->width + x);
    const int flags = rgba[3] >= HALF_OPAQUE && rgba[3] < OPAQUE ? SS_TRANSLUCENT : 0;
    if (is_flat(image, x, y)) return flags | SS_CALM | SS_SOLID | SS_PLATEAU;
    const int near = ring_range(image, x, y, 1);
    if (near > CALM_STEP)
        return is_white(paint_color(rgba)) && is_hairline(image, x, y) ? flags | SS_HAIRLINE
                                                                       : flags;
    const int far = near + ring_range(image, x, y, PLATEAU_RADIUS);
    return flags | SS_CALM | (near == 0 || far <= SOLID_DRIFT ? SS_SOLID : 0) |
           (far ? 0 : SS_PLATEAU);
}

// The texels under some samples of one triangle, along one axis of the image.
__attribute__((always_inline)) static inline void find_along(const double corners[3], size_t size,
                                                             const vec2s *weights, size_t count,
                                                             int32_t *restrict texels) {
    const double low = ss_lesser(corners[0], ss_lesser(corners[1], corners[2]));
    const double high = ss_greater(corners[0], ss_greater(corners[1], corners[2]));
    if (!(low >= 0 && high <= (double)size)) {
        for (size_t i = 0; i < count; i++)
            texels[i] = (int32_t)ss_wrap_texel(ss_floor(ss_texel_coordinate(corners, weights[i])),
                                               size, SS_REPEAT);
        return;
    }
    const double first = corners[0], by_u = corners[1] - first, by_v = corners[2] - first;
    const int32_t last = (int32_t)size - 1;
    for (size_t i = 0; i < count; i++) {
        const int32_t texel = (int32_t)(first + by_u * weights[i].x + by_v * weights[i].y);
        texels[i] = texel < 0 ? 0 : texel > last ? last : texel;
    }
}

SS_ALSO_AVX2 static void find_texels(const ss_hardness *hardness, size_t begin, size_t end,
                                     int32_t *columns, int32_t *rows) {
    const ss_samples *samples = hardness->samples;
    const ss_image *image = &hardness->map->image;
    const size_t last_hit = end < samples->hit_count ? end : samples->hit_count;
    for (size_t i = begin, count; i < end; i += count) {
        const bool hit = i < last_hit;
        // A sample on the very edge of an island belongs to the texel inside it.
        const vec2s inward =
            glms_vec2_lerp(samples->weights[i], (vec2s){{1 / 3.F, 1 / 3.F}}, 1e-4F);
        const vec2s *weights = hit ? samples->weights + i : &inward;
        count = hit ? ss_run_end(samples, i, last_hit) - i : 1;
        const ss_raster texels =
            ss_triangle_texels(hardness->surface, samples->triangles[i], image, NULL);
        find_along(texels.x, image->width, weights, count, columns + (i - begin));
        find_along(texels.y, image->height, weights, count, rows + (i - begin));
    }
}

SS_ALSO_AVX2 static void read_image(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const ss_image image = hardness->map->image;
    for (; begin < end; begin += BATCH) {
        const size_t count = end - begin < BATCH ? end - begin : BATCH;
        int32_t columns[BATCH], rows[BATCH];
        uint32_t bits[BATCH];
        find_texels(hardness, begin, begin + count, columns, rows);
        for (size_t i = 0; i < count; i++)
            bits[i] = (uint32_t)rows[i] * (uint32_t)image.width + (uint32_t)columns[i];
        for (size_t i = 0; i < count; i++)
            bits[i] = texel_bits(image.pixels + 4 * (size_t)bits[i]);
        for (size_t i = 0; i < count; i++)
            bits[i] = paint_bits(bits[i]);
        memcpy(hardness->paint + begin, bits, count * sizeof *bits);
    }
}

static void judge_image(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const ss_image image = hardness->map->image;
    for (; begin < end; begin += BATCH) {
        const size_t count = end - begin < BATCH ? end - begin : BATCH;
        int32_t columns[BATCH], rows[BATCH];
        find_texels(hardness, begin, begin + count, columns, rows);
        ss_paint *paint = hardness->paint + begin;
        for (size_t i = 0; i < count; i++)
            paint[i].flags = (uint8_t)judge_texel(&image, (size_t)columns[i], (size_t)rows[i]);
    }
}

ss_texel ss_texel_under(const ss_hardness *hardness, size_t sample) {
    const ss_image *image = &hardness->map->image;
    if (!image->pixels) return (ss_texel){0};
    const uint32_t triangle = hardness->samples->triangles[sample];
    const ss_raster texels = ss_triangle_texels(hardness->surface, triangle, image, NULL);
    int32_t column = 0, row = 0;
    find_texels(hardness, sample, sample + 1, &column, &row);
    const double density = ss_texel_density(
        &texels, ss_triangle_area(hardness->surface, hardness->samples->spacing, triangle));
    return (ss_texel){{{(float)column / (float)image->width, (float)row / (float)image->height}},
                      (float)(1 / sqrt(density + 1e-4))};
}

// The source vertex whose value a sample takes.
static size_t nearest_vertex(const ss_hardness *hardness, size_t sample) {
    const vec2s weights = hardness->samples->weights[sample];
    const float first = 1 - weights.x - weights.y;
    size_t corner = 3 * (size_t)hardness->samples->triangles[sample];
    if (weights.x > first || weights.y > first) corner += weights.x >= weights.y ? 1 : 2;
    return hardness->surface->source->faces[ss_source_corner(hardness->surface, corner)];
}

static void read_vertices(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    for (size_t i = begin; i < end; i++) {
        const size_t vertex = nearest_vertex(hardness, i);
        if (hardness->given)
            hardness->given[i] = hardness->map->vertex_labels[vertex];
        else
            hardness->paint[i].color = paint_color(hardness->map->vertex_colors + 4 * vertex);
    }
}

static void judge_vertices(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const uint8_t *colors = hardness->map->vertex_colors;
    for (size_t i = begin; i < end; i++) {
        const ss_rgb color = hardness->paint[i].color;
        const uint32_t *face =
            hardness->surface->source->faces + 3 * (size_t)hardness->samples->triangles[i];
        int range = 0;
        for (int k = 0; k < 3; k++)
            range += ss_rgb_distance(color, paint_color(colors + 4 * (size_t)face[k]));
        // Vertices have no seams, so all white is meant.
        const int flags = (range <= CALM_STEP ? SS_CALM : 0) | (range ? 0 : SS_SOLID | SS_PLATEAU) |
                          (is_white(color) ? SS_HAIRLINE : 0);
        hardness->paint[i].flags = (uint8_t)flags;
    }
}

ss_status ss_read_hardness(ss_job *job, ss_arena *arena, ss_hardness *hardness) {
    const size_t count = hardness->samples->count;
    if (hardness->map->vertex_labels)
        SS_ALLOC(arena, hardness->given, count);
    else
        SS_ALLOC(arena, hardness->paint, count);
    return ss_parallel_job(job, count, GRAIN,
                           hardness->map->image.pixels ? read_image : read_vertices, hardness);
}

ss_status ss_judge_paint(ss_job *job, const ss_hardness *hardness) {
    ss_hardness context = *hardness;
    return ss_parallel_job(job, hardness->samples->count, GRAIN,
                           hardness->map->image.pixels ? judge_image : judge_vertices, &context);
}
