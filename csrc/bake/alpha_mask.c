// Tests points against the alpha image, and areas against a pyramid of the test's outcomes.
#include "bake/alpha_mask.h"

#include <string.h>

enum { WIDEST_QUERY = 4 }; // in squares of a level

static bool is_kept_texel(const ss_material *material, size_t index) {
    return (float)material->alpha.image.pixels[4 * index + 3] >= material->cutoff;
}

ss_status ss_alpha_mask_build(ss_arena *arena, const ss_material *material, ss_alpha_mask *mask) {
    size_t width = material->alpha.image.width, height = material->alpha.image.height;
    *mask = (ss_alpha_mask){.material = material, .level_count = 1};
    SS_ALLOC(arena, mask->levels[0], width * height);
    for (size_t i = 0; i < width * height; i++)
        mask->levels[0][i] = is_kept_texel(material, i) ? SS_HAS_KEPT : SS_HAS_CUT;
    for (; width * height > 1; mask->level_count++) {
        const size_t half = ss_level_size(width, 1);
        const uint8_t *fine = mask->levels[mask->level_count - 1];
        uint8_t *coarse;
        SS_ALLOC(arena, coarse, half * ss_level_size(height, 1));
        for (size_t y = 0; y < height; y++)
            for (size_t x = 0; x < width; x++)
                coarse[y / 2 * half + x / 2] |= fine[y * width + x];
        mask->levels[mask->level_count] = coarse;
        width = half;
        height = ss_level_size(height, 1);
    }
    return SS_OK;
}

ss_masked_triangle ss_mask_triangle(const ss_alpha_mask *mask, const ss_surface *surface,
                                    size_t triangle) {
    const ss_texture_map map = mask->material->alpha;
    const ss_raster texels = ss_triangle_texels(surface, triangle, &map.image, map.uv_transform);
    // Otherwise the tips of a hair card would get a line of the roots' alpha.
    if (!ss_leaves_image(&texels, &map.image))
        return (ss_masked_triangle){mask, texels, {SS_CLAMP, SS_CLAMP}};
    return (ss_masked_triangle){mask, texels, {map.wrap[0], map.wrap[1]}};
}

bool ss_is_kept(const ss_masked_triangle *triangle, vec2s weights) {
    const ss_material *material = triangle->mask->material;
    const ss_image *image = &material->alpha.image;
    const double x = ss_texel_coordinate(triangle->texels.x, weights) - 0.5;
    const double y = ss_texel_coordinate(triangle->texels.y, weights) - 0.5;
    const int64_t column = ss_floor(x), row = ss_floor(y);
    const size_t left = ss_wrap_texel(column, image->width, triangle->wrap[0]);
    const size_t right = ss_wrap_texel(column + 1, image->width, triangle->wrap[0]);
    double alphas[2];
    for (int k = 0; k < 2; k++) {
        const uint8_t *line =
            image->pixels +
            4 * image->width * ss_wrap_texel(row + k, image->height, triangle->wrap[1]);
        alphas[k] =
            line[4 * left + 3] + (line[4 * right + 3] - line[4 * left + 3]) * (x - (double)column);
    }
    return alphas[0] + (alphas[1] - alphas[0]) * (y - (double)row) >= material->cutoff;
}

// The first and last texel that the points can read along one axis. Returns how far apart they lie.
static double texel_range(const double corners[3], const vec2s weights[3], size_t size,
                          ss_wrap wrap, size_t range[2]) {
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < 3; k++) {
        const double at = ss_texel_coordinate(corners, weights[k]);
        low = ss_lesser(at, low);
        high = ss_greater(at, high);
    }
    const int64_t first = ss_floor(low - 0.5), last = ss_floor(high + 0.5);
    const size_t a = ss_wrap_texel(first, size, wrap), b = ss_wrap_texel(last, size, wrap);
    range[0] = a < b ? a : b;
    range[1] = a < b ? b : a;
    const bool wraps =
        wrap != SS_CLAMP && ss_wrap_texel(first, size, SS_REPEAT) + (size_t)(last - first) >= size;
    if (wraps) {
        range[0] = 0;
        range[1] = size - 1;
    }
    return high - low;
}

int ss_mask_contents(const ss_masked_triangle *triangle, const vec2s weights[3], double *extent) {
    const ss_image *image = &triangle->mask->material->alpha.image;
    size_t columns[2], rows[2];
    const double wide =
        texel_range(triangle->texels.x, weights, image->width, triangle->wrap[0], columns);
    const double tall =
        texel_range(triangle->texels.y, weights, image->height, triangle->wrap[1], rows);
    *extent = ss_greater(wide, tall);
    int level = 0, contents = 0;
    while (((columns[1] - columns[0]) | (rows[1] - rows[0])) >> level >= WIDEST_QUERY)
        level++;
    const size_t width = ss_level_size(image->width, level);
    for (size_t y = rows[0] >> level; y <= rows[1] >> level; y++)
        for (size_t x = columns[0] >> level; x <= columns[1] >> level; x++)
            contents |= triangle->mask->levels[level][y * width + x];
    return contents;
}

void ss_uncover_cut_texels(const ss_material *material, const ss_texture_map *map,
                           ss_texture *texture) {
    const ss_image *alpha = &material->alpha.image, *image = &map->image;
    bool lie_alike = alpha->pixels;
    for (int k = 0; k < 6; k++)
        lie_alike &= map->uv_transform[k / 3][k % 3] == material->alpha.uv_transform[k / 3][k % 3];
    for (size_t y = 0; y < image->height && lie_alike; y++) {
        const size_t row = (2 * y + 1) * alpha->height / (2 * image->height) * alpha->width;
        for (size_t x = 0; x < image->width; x++) {
            const size_t column =
                alpha->width == image->width ? x : (2 * x + 1) * alpha->width / (2 * image->width);
            texture->covered[y * image->width + x] &= is_kept_texel(material, row + column);
        }
    }
}
