// A material's texture, filtered in linear light. Only texels that the material's triangles cover
// count, so the background between UV islands never bleeds in.
#pragma once

#include "bake/texels.h"

enum { SS_MAX_TEXTURE_LEVELS = 32 };

typedef struct {
    uint16_t linear[3], coverage;
} ss_coarse_texel;

typedef struct {
    const ss_image *image;
    const float *to_linear; // for each sRGB byte
    ss_wrap wrap[2];
    bool *covered;
    size_t marks_left; // tiled UVs would cover each texel again and again
    bool leaves_unit_square;
    int level_count;
    ss_coarse_texel *levels[SS_MAX_TEXTURE_LEVELS]; // level 0 is the image itself
} ss_texture;

ss_status ss_texture_begin(ss_arena *arena, const ss_material *material, const float *to_linear,
                           ss_texture *texture);

// `area` is the triangle's, in square spacings.
void ss_texture_cover(ss_texture *texture, const ss_raster *triangle, double area);

ss_status ss_texture_finish(ss_arena *arena, ss_texture *texture);

// The level whose texels best fit a square spacing that holds `density` of the image's.
int ss_texture_level(const ss_texture *texture, double density);

vec3s ss_texture_read(const ss_texture *texture, int level, double x, double y);
