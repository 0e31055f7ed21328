// A material's texture, filtered in linear light. Only texels that the material's triangles cover
// count, so the background between UV islands never bleeds in.
#pragma once

#include "bake/texels.h"

enum { SS_MAX_TEXTURE_LEVELS = 32, SS_TEXTURE_BATCH = 256 };

typedef struct {
    uint16_t linear[3], coverage; // both from 0 to 65535
} ss_coarse_texel;

// For each channel and sRGB byte, the linear value in that channel's lane. Red also brings a weight
// of one in the last lane, so the sum of three is a whole colour.
typedef struct {
    ss_float4 lanes[3][256];
} ss_decoding;

static inline ss_float4 ss_decode(const ss_decoding *decoding, const uint8_t *color) {
    return decoding->lanes[0][color[0]] + decoding->lanes[1][color[1]] +
           decoding->lanes[2][color[2]];
}

typedef struct {
    const ss_image *image;
    const ss_decoding *decoding;
    ss_wrap wrap[2];
    bool *covered;           // for each texel: a triangle covers it
    size_t marks_left;       // bounds the work, as tiled UVs cover each texel many times
    bool leaves_unit_square; // some UV lies outside 0 to 1
    double densest;          // texels for each square spacing
    int level_count;
    ss_coarse_texel *levels[SS_MAX_TEXTURE_LEVELS]; // level 0 is the image itself
} ss_texture;

static inline size_t ss_level_size(size_t size, int level) {
    return ((size - 1) >> level) + 1;
}

ss_status ss_texture_begin(ss_arena *arena, const ss_texture_map *map, const ss_decoding *decoding,
                           ss_texture *texture);

// `area` is the triangle's, in square spacings.
void ss_texture_cover(ss_texture *texture, const ss_raster *triangle, double area);

ss_status ss_texture_finish(ss_arena *arena, ss_texture *texture);

// The level whose texels best fit a square spacing that holds `density` of the image's.
int ss_texture_level(const ss_texture *texture, double density);

// Multiplies each of `colors` by the texture at the point of `triangle` that has those `weights`.
// `count` is at most SS_TEXTURE_BATCH.
void ss_texture_apply(const ss_texture *texture, int level, const ss_raster *triangle,
                      const vec2s *weights, size_t count, ss_float4 *colors);
