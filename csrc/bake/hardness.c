// Reads the hardness map at each sample: the nearest texel, unfiltered.
#include "bake/blocks.h"

#include "bake/texels.h"
#include "base/parallel.h"

#include <string.h>

// In levels of a channel.
enum { DARKEST_WHITE = 240, HALF_OPAQUE = 128, OPAQUE = 245, CALM_STEP = 12, SOLID_DRIFT = 2 };
// In texels.
enum { PLATEAU_RADIUS = 4, WIDEST_HAIRLINE = 6 };

static const int DIRECTIONS[8][2] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                     {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

static ss_rgb paint_color(const uint8_t *rgba) {
    const bool white =
        rgba[0] >= DARKEST_WHITE && rgba[1] >= DARKEST_WHITE && rgba[2] >= DARKEST_WHITE;
    return white || rgba[3] < HALF_OPAQUE ? SS_WHITE : (ss_rgb){{rgba[0], rgba[1], rgba[2]}};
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

static ss_paint read_texel(const ss_image *image, size_t x, size_t y) {
    const uint8_t *rgba = image->pixels + 4 * (y * image->width + x);
    ss_paint paint = {paint_color(rgba),
                      rgba[3] >= HALF_OPAQUE && rgba[3] < OPAQUE ? SS_TRANSLUCENT : 0};
    const int near = ring_range(image, x, y, 1);
    if (near > CALM_STEP) {
        if (is_white(paint.color) && is_hairline(image, x, y)) paint.flags |= SS_HAIRLINE;
        return paint;
    }
    const int far = near + ring_range(image, x, y, PLATEAU_RADIUS);
    paint.flags |=
        SS_CALM | (near == 0 || far <= SOLID_DRIFT ? SS_SOLID : 0) | (far ? 0 : SS_PLATEAU);
    return paint;
}

static void find_texel(const ss_hardness *hardness, const ss_raster *texels, size_t sample,
                       size_t *x, size_t *y) {
    vec2s weights = hardness->samples->weights[sample];
    // A sample on the very edge of an island belongs to the texel inside it.
    if (sample >= hardness->samples->hit_count)
        weights = glms_vec2_lerp(weights, (vec2s){{1 / 3.F, 1 / 3.F}}, 1e-4F);
    const ss_image *image = &hardness->map->image;
    *x = ss_wrap_texel((int64_t)floor(ss_texel_coordinate(texels->x, weights)), image->width,
                       SS_REPEAT);
    *y = ss_wrap_texel((int64_t)floor(ss_texel_coordinate(texels->y, weights)), image->height,
                       SS_REPEAT);
}

static void read_image(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const uint32_t *triangles = hardness->samples->triangles;
    ss_raster texels = {0};
    for (size_t i = begin; i < end; i++) {
        if (i == begin || triangles[i] != triangles[i - 1])
            texels =
                ss_triangle_texels(hardness->surface, triangles[i], &hardness->map->image, NULL);
        size_t x, y;
        find_texel(hardness, &texels, i, &x, &y);
        hardness->paint[i] = read_texel(&hardness->map->image, x, y);
    }
}

ss_texel ss_texel_under(const ss_hardness *hardness, size_t sample) {
    const ss_image *image = &hardness->map->image;
    if (!image->pixels) return (ss_texel){0};
    const uint32_t triangle = hardness->samples->triangles[sample];
    const ss_raster texels = ss_triangle_texels(hardness->surface, triangle, image, NULL);
    size_t x, y;
    find_texel(hardness, &texels, sample, &x, &y);
    const double density =
        ss_texel_density(hardness->surface, hardness->samples->spacing, triangle, &texels);
    return (ss_texel){{{(float)x / (float)image->width, (float)y / (float)image->height}},
                      (float)(1 / sqrt(density + 1e-4))};
}

uint32_t ss_nearest_vertex(const ss_hardness *hardness, size_t sample) {
    const vec2s weights = hardness->samples->weights[sample];
    const float first = 1 - weights.x - weights.y;
    size_t corner = 3 * (size_t)hardness->samples->triangles[sample];
    if (weights.x > first || weights.y > first) corner += weights.x >= weights.y ? 1 : 2;
    return hardness->surface->source->faces[ss_source_corner(hardness->surface, corner)];
}

static void read_vertices(void *context, size_t begin, size_t end) {
    const ss_hardness *hardness = context;
    const uint8_t *colors = hardness->map->vertex_colors;
    for (size_t i = begin; i < end; i++) {
        const ss_rgb color = paint_color(colors + 4 * (size_t)ss_nearest_vertex(hardness, i));
        const uint32_t *face =
            hardness->surface->source->faces + 3 * (size_t)hardness->samples->triangles[i];
        int range = 0;
        for (int k = 0; k < 3; k++)
            range += ss_rgb_distance(color, paint_color(colors + 4 * (size_t)face[k]));
        // Vertices have no seams, so all white is meant.
        const int flags = (range <= CALM_STEP ? SS_CALM : 0) | (range ? 0 : SS_SOLID | SS_PLATEAU) |
                          (is_white(color) ? SS_HAIRLINE : 0);
        hardness->paint[i] = (ss_paint){color, (uint8_t)flags};
    }
}

ss_status ss_read_hardness(ss_job *job, const ss_hardness *hardness) {
    ss_hardness context = *hardness;
    return ss_parallel_job(job, hardness->samples->count, 8192,
                           hardness->map->image.pixels ? read_image : read_vertices, &context);
}
