#include "bake/texture.h"

#include "base/parallel.h"

#include <string.h>

static const float FULL = 65535;

ss_status ss_texture_begin(ss_arena *arena, const ss_material *material, const float *to_linear,
                           ss_texture *texture) {
    const size_t texels = material->texture.width * material->texture.height;
    *texture = (ss_texture){.image = &material->texture,
                            .to_linear = to_linear,
                            .wrap = {material->wrap[0], material->wrap[1]},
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
    texture->marks_left -= marks < texture->marks_left ? marks : texture->marks_left;
    return texture->marks_left > 0;
}

void ss_texture_cover(ss_texture *texture, const ss_raster *triangle, double area) {
    const size_t width = texture->image->width, height = texture->image->height;
    const double *x = triangle->x, *y = triangle->y, slack = 0.01;
    bool in_one_texel = true;
    for (int k = 0; k < 3; k++) {
        texture->leaves_unit_square |= x[k] < -slack || x[k] > (double)width + slack ||
                                       y[k] < -slack || y[k] > (double)height + slack;
        in_one_texel &= floor(x[k]) == floor(x[0]) && floor(y[k]) == floor(y[0]);
    }
    // Palette textures colour whole faces from within one texel.
    if (in_one_texel && area > 4)
        texture->covered[texel_index(texture, width, height,
                                     (int64_t)floor(ss_texel_coordinate(x, (vec2s){0})),
                                     (int64_t)floor(ss_texel_coordinate(y, (vec2s){0})))] = true;
    const ss_span rows = ss_raster_rows(triangle);
    if (!spend_marks(texture, rows)) return;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const ss_span columns = ss_raster_columns(triangle, row);
        if (!spend_marks(texture, columns)) return;
        for (int64_t column = columns.begin; column < columns.end; column++)
            texture->covered[texel_index(texture, width, height, column, row)] = true;
    }
}

static size_t level_size(size_t size, int level) {
    return ((size - 1) >> level) + 1;
}

// The linear colour, and in w the coverage.
static inline vec4s fetch(const ss_texture *texture, int level, size_t index) {
    if (level > 0) {
        const ss_coarse_texel *texel = &texture->levels[level][index];
        return glms_vec4_scale(
            (vec4s){{texel->linear[0], texel->linear[1], texel->linear[2], texel->coverage}},
            1 / FULL);
    }
    const uint8_t *pixel = texture->image->pixels + 4 * index;
    const float *linear = texture->to_linear;
    return (vec4s){{linear[pixel[0]], linear[pixel[1]], linear[pixel[2]], texture->covered[index]}};
}

// Uncovered texels keep a trace of weight, for where nothing near is covered.
static inline void accumulate(vec4s *sum, vec4s texel, float weight) {
    weight *= texel.w + 1e-6F;
    texel.w = 1;
    *sum = glms_vec4_muladds(texel, weight, *sum);
}

static void halve_rows(void *context, size_t begin, size_t end) {
    const ss_texture *texture = context;
    const int fine = texture->level_count - 1;
    const size_t width = level_size(texture->image->width, fine);
    const size_t height = level_size(texture->image->height, fine), half = level_size(width, 1);
    for (size_t y = begin; y < end; y++) {
        for (size_t x = 0; x < half; x++) {
            vec4s sum = {0};
            for (size_t row = 2 * y; row < 2 * y + 2 && row < height; row++)
                for (size_t column = 2 * x; column < 2 * x + 2 && column < width; column++)
                    accumulate(&sum, fetch(texture, fine, row * width + column), 0.25F);
            ss_coarse_texel *texel = &texture->levels[fine + 1][y * half + x];
            for (int channel = 0; channel < 3; channel++)
                texel->linear[channel] = (uint16_t)(sum.raw[channel] * (FULL / sum.w) + 0.5F);
            texel->coverage = (uint16_t)(sum.w * FULL);
        }
    }
}

ss_status ss_texture_finish(ss_arena *arena, ss_texture *texture) {
    size_t width = texture->image->width, height = texture->image->height;
    if (texture->marks_left == 0) memset(texture->covered, true, width * height);
    // Otherwise a flag's left edge would take on the colour of its right edge.
    if (!texture->leaves_unit_square) texture->wrap[0] = texture->wrap[1] = SS_CLAMP;
    for (texture->level_count = 1;
         width * height > 1 && texture->level_count < SS_MAX_TEXTURE_LEVELS;
         texture->level_count++) {
        width = level_size(width, 1);
        height = level_size(height, 1);
        SS_ALLOC(arena, texture->levels[texture->level_count], width * height);
        ss_parallel_for(height, 32, halve_rows, texture);
    }
    return SS_OK;
}

int ss_texture_level(const ss_texture *texture, double density) {
    int level = 0;
    for (double fits = 2; density > fits && level + 1 < texture->level_count; level++)
        fits *= 4;
    return level;
}

vec3s ss_texture_read(const ss_texture *texture, int level, double x, double y) {
    const size_t size[2] = {texture->image->width, texture->image->height};
    const double at[2] = {x, y};
    size_t taps[2][2];
    float shares[2][2];
    for (int axis = 0; axis < 2; axis++) {
        // Sizes that do not halve evenly would drift over repeats, so fold into the image first.
        const int64_t whole = (int64_t)floor(at[axis]);
        const size_t texel = ss_wrap_texel(whole, size[axis], texture->wrap[axis]);
        const bool mirrored = texture->wrap[axis] == SS_MIRROR &&
                              ss_wrap_texel(whole, 2 * size[axis], SS_REPEAT) >= size[axis];
        const double part = at[axis] - (double)whole;
        const bool clamped = texture->wrap[axis] == SS_CLAMP && (int64_t)texel != whole;
        const double folded = (double)texel + (clamped ? 0.5 : mirrored ? 1 - part : part);
        const double centre = folded / (double)((size_t)1 << level) + 0.5;
        const int64_t upper = (int64_t)centre;
        for (int side = 0; side < 2; side++)
            taps[axis][side] =
                ss_wrap_texel(upper - 1 + side, level_size(size[axis], level), texture->wrap[axis]);
        shares[axis][1] = (float)(centre - (double)upper);
        shares[axis][0] = 1 - shares[axis][1];
    }
    const size_t width = level_size(size[0], level);
    vec4s sum = {0};
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++)
            accumulate(&sum, fetch(texture, level, taps[1][j] * width + taps[0][i]),
                       shares[0][i] * shares[1][j]);
    return v3_scale(glms_vec3(sum), 1 / sum.w);
}
