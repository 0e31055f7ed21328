// Builds mip levels that are weighted by coverage, and samples them bilinearly.
#include "bake/texture.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

static const float FULL = 65535;
// Uncovered texels keep a trace of weight, for where nothing near is covered.
static const float TRACE = 1e-6F;

ss_status ss_texture_begin(ss_arena *arena, const ss_texture_map *map, const ss_decoding *decoding,
                           ss_texture *texture) {
    const size_t texels = map->image.width * map->image.height;
    *texture = (ss_texture){.image = &map->image,
                            .decoding = decoding,
                            .wrap = {map->wrap[0], map->wrap[1]},
                            .marks_left = 16 * texels + (1 << 24)};
    SS_ALLOC(arena, texture->covered, texels);
    return SS_OK;
}

static size_t texel_index(const ss_texture *texture, size_t width, size_t height, int64_t x,
                          int64_t y) {
    return ss_wrap_texel(y, height, texture->wrap[1]) * width +
           ss_wrap_texel(x, width, texture->wrap[0]);
}

static bool spend_marks(ss_texture *texture, ss_span span) {
    const size_t marks = (size_t)(span.end - span.begin);
    if (texture->marks_left && marks >= texture->marks_left)
        memset(texture->covered, true, texture->image->width * texture->image->height);
    texture->marks_left -= marks < texture->marks_left ? marks : texture->marks_left;
    return texture->marks_left > 0;
}

static bool in_one_texel(const double at[3]) {
    return fabs(at[1] - at[0]) < 1 && floor(at[1]) == floor(at[0]) && floor(at[2]) == floor(at[0]);
}

void ss_texture_cover(ss_texture *texture, const ss_raster *triangle, double area) {
    const size_t width = texture->image->width, height = texture->image->height;
    const double *x = triangle->x, *y = triangle->y;
    texture->leaves_unit_square |= ss_leaves_image(triangle, texture->image);
    texture->densest = ss_greater(ss_texel_density(triangle, area), texture->densest);
    // Palette textures colour whole faces from within one texel.
    if (area > 4 && in_one_texel(x) && in_one_texel(y))
        texture->covered[texel_index(texture, width, height,
                                     ss_floor(ss_texel_coordinate(x, (vec2s){0})),
                                     ss_floor(ss_texel_coordinate(y, (vec2s){0})))] = true;
    const ss_span rows = ss_raster_rows(triangle);
    if (!spend_marks(texture, rows)) return;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const ss_span columns = ss_raster_columns(triangle, row);
        if (!spend_marks(texture, columns)) return;
        bool *covered = texture->covered + texel_index(texture, width, height, 0, row);
        if (columns.begin >= 0 && columns.end <= (int64_t)width)
            memset(covered + columns.begin, true, (size_t)(columns.end - columns.begin));
        else
            for (int64_t column = columns.begin; column < columns.end; column++)
                covered[ss_wrap_texel(column, width, texture->wrap[0])] = true;
    }
}

// The linear colour and a one, times the texel's coverage.
SS_INLINE ss_float4 fetch(const ss_texture *texture, int level, size_t index) {
    static const ss_float4 WEIGHTS[2] = {{TRACE, TRACE, TRACE, TRACE}, {1, 1, 1, 1}};
    if (level == 0)
        return ss_decode(texture->decoding, texture->image->pixels + 4 * index) *
               WEIGHTS[texture->covered[index]];
    const ss_coarse_texel *texel = &texture->levels[level][index];
    const ss_int4 whole = {texel->linear[0], texel->linear[1], texel->linear[2], texel->coverage};
    const ss_float4 value = __builtin_convertvector(whole, ss_float4) * (1 / FULL);
    return (ss_float4){value[0], value[1], value[2], 1} * (value[3] + TRACE);
}

static inline ss_coarse_texel coarse_texel(ss_float4 sum) {
    const ss_float4 scaled = sum * (FULL / sum[3]) + 0.5F;
    const ss_int4 whole = __builtin_convertvector(scaled, ss_int4);
    return (ss_coarse_texel){{(uint16_t)whole[0], (uint16_t)whole[1], (uint16_t)whole[2]},
                             (uint16_t)(sum[3] * (FULL / 4))};
}

// Whether the square of four pixels from `first` is of one colour, as most of a painted texture is.
static inline bool is_flat(const uint8_t *pixels, size_t first, size_t width) {
    uint64_t upper, lower;
    memcpy(&upper, pixels + 4 * first, sizeof upper);
    memcpy(&lower, pixels + 4 * (first + width), sizeof lower);
    return !((upper ^ lower) | (upper ^ (upper << 32 | upper >> 32)));
}

SS_ALSO_AVX2 static void halve_rows(void *context, size_t begin, size_t end) {
    const ss_texture texture = *(const ss_texture *)context;
    const int fine = texture.level_count - 1;
    const size_t width = ss_level_size(texture.image->width, fine);
    const size_t height = ss_level_size(texture.image->height, fine),
                 half = ss_level_size(width, 1);
    const uint8_t *pixels = texture.image->pixels;
    for (size_t y = begin; y < end; y++) {
        ss_coarse_texel *coarse = texture.levels[fine + 1] + y * half;
        for (size_t x = 0; x < half; x++) {
            const size_t first = 2 * y * width + 2 * x;
            const bool wide = 2 * x + 1 < width, tall = 2 * y + 1 < height;
            if (fine == 0 && wide && tall && is_flat(pixels, first, width)) {
                const bool *covered = texture.covered + first;
                const ss_int4 color = __builtin_convertvector(
                    ss_decode(texture.decoding, pixels + 4 * first) * FULL + 0.5F, ss_int4);
                const int quarters = covered[0] + covered[1] + covered[width] + covered[width + 1];
                coarse[x] =
                    (ss_coarse_texel){{(uint16_t)color[0], (uint16_t)color[1], (uint16_t)color[2]},
                                      (uint16_t)(quarters * UINT16_MAX / 4)};
                continue;
            }
            ss_float4 sum = fetch(&texture, fine, first);
            if (wide) sum += fetch(&texture, fine, first + 1);
            if (tall) sum += fetch(&texture, fine, first + width);
            if (wide && tall) sum += fetch(&texture, fine, first + width + 1);
            coarse[x] = coarse_texel(sum);
        }
    }
}

static int fitting_level(double density, int level_count) {
    int level = 0;
    for (double fits = 2; density > fits && level + 1 < level_count; level++)
        fits *= 4;
    return level;
}

ss_status ss_texture_finish(ss_arena *arena, ss_texture *texture) {
    size_t width = texture->image->width, height = texture->image->height;
    // Otherwise a flag's left edge would take on the colour of its right edge.
    if (!texture->leaves_unit_square) texture->wrap[0] = texture->wrap[1] = SS_CLAMP;
    const int coarsest = fitting_level(texture->densest, SS_MAX_TEXTURE_LEVELS);
    for (texture->level_count = 1; width * height > 1 && texture->level_count <= coarsest;
         texture->level_count++) {
        width = ss_level_size(width, 1);
        height = ss_level_size(height, 1);
        SS_ALLOC(arena, texture->levels[texture->level_count], width * height);
        ss_parallel_for(height, 32, halve_rows, texture);
    }
    return SS_OK;
}

int ss_texture_level(const ss_texture *texture, double density) {
    return fitting_level(density, texture->level_count);
}

// The weighted sum of four texels, anywhere in the plane.
static ss_float4 read_wrapped(const ss_texture *texture, int level, double x, double y) {
    const size_t size[2] = {texture->image->width, texture->image->height};
    const double at[2] = {x, y};
    size_t taps[2][2];
    float shares[2][2];
    for (int axis = 0; axis < 2; axis++) {
        // Sizes that do not halve evenly would drift over repeats, so fold into the image first.
        const int64_t whole = ss_floor(at[axis]);
        const size_t texel = ss_wrap_texel(whole, size[axis], texture->wrap[axis]);
        const bool mirrored = texture->wrap[axis] == SS_MIRROR &&
                              ss_wrap_texel(whole, 2 * size[axis], SS_REPEAT) >= size[axis];
        const double part = at[axis] - (double)whole;
        const bool clamped = texture->wrap[axis] == SS_CLAMP && (int64_t)texel != whole;
        const double folded = (double)texel + (clamped ? 0.5 : mirrored ? 1 - part : part);
        const double centre = folded / (double)((size_t)1 << level) + 0.5;
        const int64_t upper = (int64_t)centre;
        for (int side = 0; side < 2; side++)
            taps[axis][side] = ss_wrap_texel(upper - 1 + side, ss_level_size(size[axis], level),
                                             texture->wrap[axis]);
        shares[axis][1] = (float)(centre - (double)upper);
        shares[axis][0] = 1 - shares[axis][1];
    }
    const size_t width = ss_level_size(size[0], level);
    ss_float4 sum = {0};
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++)
            sum += fetch(texture, level, taps[1][j] * width + taps[0][i]) *
                   (shares[0][i] * shares[1][j]);
    return sum;
}

// One coordinate of a triangle in the texels of a level, counted from the centre of the first.
typedef struct {
    float first, by_u, by_v, limit;
} texel_axis;

static texel_axis axis_of(const double corners[3], size_t size, int level) {
    const double scale = 1 / (double)((size_t)1 << level);
    const double limit =
        ss_lesser((double)ss_level_size(size, level) - 1, (double)size * scale - 0.5);
    // Floats would lose the place within a texel of a triangle that reaches far outside.
    const bool near = fabs(corners[0]) + fabs(corners[1]) + fabs(corners[2]) < 1e5;
    if (!near) return (texel_axis){0};
    return (texel_axis){(float)(corners[0] * scale - 0.5),
                        (float)((corners[1] - corners[0]) * scale),
                        (float)((corners[2] - corners[0]) * scale), (float)limit};
}

SS_INLINE void apply_level(const ss_texture *texture, int level, const ss_raster *triangle,
                           const vec2s *weights, size_t count, ss_float4 *restrict colors) {
    const texel_axis across = axis_of(triangle->x, texture->image->width, level);
    const texel_axis down = axis_of(triangle->y, texture->image->height, level);
    const size_t width = ss_level_size(texture->image->width, level);
    // The first of each point's four texels, or SS_NONE where they pass the image's edge.
    uint32_t firsts[SS_TEXTURE_BATCH];
    float rights[SS_TEXTURE_BATCH], lowers[SS_TEXTURE_BATCH];
    for (size_t i = 0; i < count; i++) {
        const float x = across.first + across.by_u * weights[i].x + across.by_v * weights[i].y;
        const float y = down.first + down.by_u * weights[i].x + down.by_v * weights[i].y;
        const int32_t column = (int32_t)x, row = (int32_t)y;
        const uint32_t inside = (x >= 0) & (x < across.limit) & (y >= 0) & (y < down.limit);
        firsts[i] = ((uint32_t)row * (uint32_t)width + (uint32_t)column) | (inside - 1);
        rights[i] = x - (float)column;
        lowers[i] = y - (float)row;
    }
    const uint8_t *pixels = texture->image->pixels;
    const ss_decoding *decoding = texture->decoding;
    for (size_t i = 0; i < count; i++) {
        const size_t first = firsts[i];
        ss_float4 sum;
        if (first == SS_NONE) {
            sum = read_wrapped(texture, level, ss_texel_coordinate(triangle->x, weights[i]),
                               ss_texel_coordinate(triangle->y, weights[i]));
        } else if (level == 0 && is_flat(pixels, first, width)) {
            colors[i] *= ss_decode(decoding, pixels + 4 * first);
            continue;
        } else {
            const ss_float4 a = fetch(texture, level, first), b = fetch(texture, level, first + 1);
            const ss_float4 c = fetch(texture, level, first + width),
                            d = fetch(texture, level, first + width + 1);
            const float right = rights[i], left = 1 - right;
            sum = (a * left + b * right) * (1 - lowers[i]) + (c * left + d * right) * lowers[i];
        }
        colors[i] *= sum / sum[3];
    }
}

SS_ALSO_AVX2 static void apply(const ss_texture *texture, int level, const ss_raster *triangle,
                               const vec2s *weights, size_t count, ss_float4 *restrict colors) {
    // A copy of the loop for each kind of texel.
    if (level == 0)
        apply_level(texture, 0, triangle, weights, count, colors);
    else
        apply_level(texture, level, triangle, weights, count, colors);
}

void ss_texture_apply(const ss_texture *texture, int level, const ss_raster *triangle,
                      const vec2s *weights, size_t count, ss_float4 *colors) {
    apply(texture, level, triangle, weights, count, colors);
}
