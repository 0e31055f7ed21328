// Reads the hardness map at each sample: the nearest texel, unfiltered.
#include "bake/blocks.h"

#include "bake/landmarks.h"
#include "bake/texels.h"
#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

// In levels of a channel.
enum { DARKEST_WHITE = 240, HALF_OPAQUE = 128, OPAQUE = 245, SOLID_DRIFT = 2 };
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

ss_rgb ss_paint_color(const uint8_t *rgba) {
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
    const bool inside = x >= (size_t)radius && x + radius < image->width && y >= (size_t)radius &&
                        y + radius < image->height;
    uint32_t differences = !inside;
    for (int direction = 0; direction < 8 && inside; direction++) {
        const ptrdiff_t step =
            DIRECTIONS[direction][0] + DIRECTIONS[direction][1] * (ptrdiff_t)image->width;
        differences |= texel_bits(centre + 4 * step * radius) ^ texel_bits(centre);
    }
    int range = 0;
    for (int direction = 0; direction < 8 && differences; direction++) {
        const uint8_t *other = probe(image, x, y, direction, radius);
        if (memcmp(other, centre, 4) == 0) continue;
        const int distance = ss_rgb_distance(ss_paint_color(other), ss_paint_color(centre));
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
            met[direction] = ss_paint_color(probe(image, x, y, direction, steps));
    }
    for (int direction = 0; direction < 4; direction++) {
        const ss_rgb a = met[direction], b = met[direction + 4];
        if (ss_rgb_distance(a, b) > SS_SAME_PAINT && ss_rgb_distance(a, SS_WHITE) > SS_SAME_PAINT &&
            ss_rgb_distance(b, SS_WHITE) > SS_SAME_PAINT)
            return true;
    }
    return false;
}

// Whether all that classify_texel would read around these texels is the same, as it is in most of a
// map. False also where that would take longer to find than judging them.
SS_INLINE bool are_in_flat(const ss_image *image, const int32_t *columns, const int32_t *rows,
                           size_t count) {
    int32_t left = INT32_MAX, right = 0, top = INT32_MAX, bottom = 0;
    for (size_t i = 0; i < count; i++) {
        left = columns[i] < left ? columns[i] : left;
        right = columns[i] > right ? columns[i] : right;
        top = rows[i] < top ? rows[i] : top;
        bottom = rows[i] > bottom ? rows[i] : bottom;
    }
    const size_t x = ss_wrap_texel(left - PLATEAU_RADIUS, image->width, SS_CLAMP);
    const size_t y = ss_wrap_texel(top - PLATEAU_RADIUS, image->height, SS_CLAMP);
    const size_t width = ss_wrap_texel(right + PLATEAU_RADIUS, image->width, SS_CLAMP) + 1 - x;
    const size_t height = ss_wrap_texel(bottom + PLATEAU_RADIUS, image->height, SS_CLAMP) + 1 - y;
    if (width * height > 128 * count) return false;
    const uint8_t *first = image->pixels + 4 * (y * image->width + x);
    if (memcmp(first, first + 4, 4 * (width - 1)) != 0) return false;
    for (size_t row = 1; row < height; row++)
        if (memcmp(first, first + 4 * row * image->width, 4 * width) != 0) return false;
    return true;
}

static int classify_texel(const ss_image *image, size_t x, size_t y) {
    const uint8_t *rgba = image->pixels + 4 * (y * image->width + x);
    const int flags = rgba[3] >= HALF_OPAQUE && rgba[3] < OPAQUE ? SS_TRANSLUCENT : 0;
    const int near = ring_range(image, x, y, 1);
    if (near > SS_SMOOTH_STEP)
        return is_white(ss_paint_color(rgba)) && is_hairline(image, x, y) ? flags | SS_HAIRLINE
                                                                          : flags;
    const int far = near + ring_range(image, x, y, PLATEAU_RADIUS);
    return flags | SS_SMOOTH | (near == 0 || far <= SOLID_DRIFT ? SS_SOLID : 0) |
           (far ? 0 : SS_PLATEAU);
}

// The texels under some samples of one triangle, along one axis of the image.
SS_INLINE void find_along(const double corners[3], size_t size, const vec2s *weights, size_t count,
                          int32_t *restrict texels) {
    const double low = ss_lesser(corners[0], ss_lesser(corners[1], corners[2]));
    const double high = ss_greater(corners[0], ss_greater(corners[1], corners[2]));
    // A triangle that overshoots one repeat of the map by a rounding must not read its far side.
    const double slack = 1e-3 * (double)size;
    const bool is_in_first = low >= -slack && high <= (double)size + slack;
    const double start = is_in_first ? 0 : floor((low + high) / 2 / (double)size) * (double)size;
    if (!(low >= start - slack && high <= start + (double)size + slack && fabs(start) < 1e15)) {
        for (size_t i = 0; i < count; i++)
            texels[i] = (int32_t)ss_wrap_texel(ss_floor(ss_texel_coordinate(corners, weights[i])),
                                               size, SS_REPEAT);
        return;
    }
    const double first = corners[0] - start;
    const double by_u = corners[1] - corners[0], by_v = corners[2] - corners[0];
    const int32_t last = (int32_t)size - 1;
    for (size_t i = 0; i < count; i++) {
        const int32_t texel = (int32_t)(first + by_u * weights[i].x + by_v * weights[i].y);
        texels[i] = texel < 0 ? 0 : texel > last ? last : texel;
    }
}

SS_ALSO_AVX2 static void find_texels(const ss_hardness *hardness, size_t begin, size_t end,
                                     int32_t *columns, int32_t *rows) {
    const ss_samples *samples = hardness->graph.samples;
    const ss_image *image = &hardness->map->image;
    const size_t last_hit = end < samples->hit_count ? end : samples->hit_count;
    for (size_t i = begin, count; i < end; i += count) {
        const bool hit = i < last_hit;
        // A sample on the very edge of an island belongs to the texel inside it.
        const vec2s inward =
            glms_vec2_lerp(samples->weights[i], (vec2s){{1 / 3.F, 1 / 3.F}}, 1e-4F);
        const vec2s *weights = hit ? samples->weights + i : &inward;
        count = hit ? ss_run_end(samples, i, last_hit) - i : 1;
        const ss_raster texels = ss_triangle_texels(hardness->surface, samples->triangles[i], image,
                                                    hardness->map->uv_transform);
        find_along(texels.x, image->width, weights, count, columns + (i - begin));
        find_along(texels.y, image->height, weights, count, rows + (i - begin));
    }
}

SS_ALSO_AVX2 static void read_image(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const ss_image image = hardness->map->image;
    int32_t columns[BATCH] = {0}, rows[BATCH] = {0};
    for (; begin < end; begin += BATCH) {
        const size_t count = end - begin < BATCH ? end - begin : BATCH;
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

SS_ALSO_AVX2 static void classify_image(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const ss_image image = hardness->map->image;
    int32_t columns[BATCH] = {0}, rows[BATCH] = {0};
    for (size_t count; begin < end; begin += count) {
        count =
            ss_run_end(hardness->graph.samples, begin, end - begin < BATCH ? end : begin + BATCH) -
            begin;
        find_texels(hardness, begin, begin + count, columns, rows);
        const bool flat = are_in_flat(&image, columns, rows, count);
        ss_paint *paint = hardness->paint + begin;
        int flags = 0;
        for (size_t i = 0; i < count; i++) {
            if (i == 0 || !flat)
                flags = classify_texel(&image, (size_t)columns[i], (size_t)rows[i]);
            paint[i].flags = (uint8_t)flags;
        }
    }
}

ss_texel ss_texel_under(const ss_hardness *hardness, size_t sample) {
    const ss_image *image = &hardness->map->image;
    if (!image->pixels) return (ss_texel){0};
    const uint32_t triangle = hardness->graph.samples->triangles[sample];
    const ss_raster texels =
        ss_triangle_texels(hardness->surface, triangle, image, hardness->map->uv_transform);
    int32_t column = 0, row = 0;
    find_texels(hardness, sample, sample + 1, &column, &row);
    const double density = ss_texel_density(
        &texels, ss_triangle_area(hardness->surface, hardness->graph.samples->spacing, triangle));
    return (ss_texel){{{(float)column / (float)image->width, (float)row / (float)image->height}},
                      (float)(1 / sqrt(density + 1e-4))};
}

// The source vertex whose value a sample takes.
static size_t nearest_vertex(const ss_hardness *hardness, size_t sample) {
    const vec2s weights = hardness->graph.samples->weights[sample];
    const float first = 1 - weights.x - weights.y;
    size_t corner = 3 * (size_t)hardness->graph.samples->triangles[sample];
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
            hardness->paint[i].color = ss_paint_color(hardness->map->vertex_colors + 4 * vertex);
    }
}

static void classify_vertices(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const uint8_t *colors = hardness->map->vertex_colors;
    for (size_t i = begin; i < end; i++) {
        const ss_rgb color = hardness->paint[i].color;
        const uint32_t *face =
            hardness->surface->source->faces + 3 * (size_t)hardness->graph.samples->triangles[i];
        int range = 0;
        for (int k = 0; k < 3; k++)
            range += ss_rgb_distance(color, ss_paint_color(colors + 4 * (size_t)face[k]));
        // Vertex colours have no UV seams, so all white is deliberate.
        const int flags = (range <= SS_SMOOTH_STEP ? SS_SMOOTH : 0) |
                          (range ? 0 : SS_SOLID | SS_PLATEAU) | (is_white(color) ? SS_HAIRLINE : 0);
        hardness->paint[i].flags = (uint8_t)flags;
    }
}

ss_status ss_read_hardness(ss_job *job, ss_arena *arena, ss_hardness *hardness) {
    const size_t count = hardness->graph.samples->count;
    if (hardness->map->vertex_labels)
        SS_ALLOC(arena, hardness->given, count);
    else
        SS_ALLOC(arena, hardness->paint, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN,
                           hardness->map->image.pixels ? read_image : read_vertices, hardness));
    return hardness->given && hardness->map->landmarks ? ss_follow_landmarks(job, hardness) : SS_OK;
}

ss_status ss_classify_paint(ss_job *job, const ss_hardness *hardness) {
    ss_hardness context = *hardness;
    return ss_parallel_job(job, hardness->graph.samples->count, GRAIN,
                           hardness->map->image.pixels ? classify_image : classify_vertices,
                           &context);
}
