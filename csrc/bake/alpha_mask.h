// A material's alpha test: which points of a triangle are cut away.
#pragma once

#include "bake/texture.h"

// What an area holds. Both bits may be set.
enum { SS_HAS_KEPT = 1, SS_HAS_CUT = 2, SS_MIXED = SS_HAS_KEPT | SS_HAS_CUT };

typedef struct {
    const ss_material *material;
    int level_count;
    uint8_t *levels[SS_MAX_TEXTURE_LEVELS + 1]; // what each square of 2^level texels holds
} ss_alpha_mask;

// One triangle on a mask.
typedef struct {
    const ss_alpha_mask *mask;
    ss_raster texels;
    ss_wrap wrap[2];
} ss_masked_triangle;

ss_status ss_alpha_mask_build(ss_arena *arena, const ss_material *material, ss_alpha_mask *mask);

ss_masked_triangle ss_mask_triangle(const ss_alpha_mask *mask, const ss_surface *surface,
                                    size_t triangle);

// Whether the bilinear alpha reaches the cut-off. `weights` are of the second and third corners.
bool ss_is_kept(const ss_masked_triangle *triangle, vec2s weights);

// What the part between three points may hold; it errs towards SS_MIXED. `extent` gets the part's
// width in texels.
int ss_mask_contents(const ss_masked_triangle *triangle, const vec2s weights[3], double *extent);

// Uncovers the texels of `texture` that are cut away, whose colour must not darken the border.
void ss_uncover_cut_texels(const ss_material *material, const ss_texture_map *map,
                           ss_texture *texture);
