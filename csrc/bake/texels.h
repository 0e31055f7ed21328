// Where the source's triangles and samples fall in an image.
#pragma once

#include "bake/samples.h"
#include "geometry/raster.h"

// `transform` may be NULL. Rows count from the top.
static inline ss_raster ss_triangle_texels(const ss_surface *surface, size_t triangle,
                                           const ss_image *image, const float (*transform)[3]) {
    ss_raster texels;
    for (int k = 0; k < 3; k++) {
        const vec2s uv = ss_corner_uv(surface->source, ss_source_corner(surface, 3 * triangle + k));
        double at[2] = {uv.x, uv.y};
        for (int i = 0; i < 2 && transform; i++)
            at[i] =
                (double)transform[i][0] * uv.x + (double)transform[i][1] * uv.y + transform[i][2];
        texels.x[k] = at[0] * (double)image->width;
        texels.y[k] = (1 - at[1]) * (double)image->height;
    }
    return texels;
}

static inline bool ss_leaves_image(const ss_raster *triangle, const ss_image *image) {
    const double *x = triangle->x, *y = triangle->y, slack = 0.01;
    bool leaves = false;
    for (int k = 0; k < 3; k++)
        leaves |= x[k] < -slack || x[k] > (double)image->width + slack || y[k] < -slack ||
                  y[k] > (double)image->height + slack;
    return leaves;
}

// Clamped to what an integer holds with room to spare.
static inline double ss_texel_coordinate(const double corners[3], vec2s weights) {
    const double at =
        corners[0] + (corners[1] - corners[0]) * weights.x + (corners[2] - corners[0]) * weights.y;
    return at > -1e15 && at < 1e15 ? at : 0;
}

static inline size_t ss_wrap_texel(int64_t index, size_t size, ss_wrap wrap) {
    const int64_t length = (int64_t)size;
    if (index >= 0 && index < length) return (size_t)index;
    if (wrap == SS_CLAMP) return index < 0 ? 0 : size - 1;
    const int64_t period = wrap == SS_MIRROR ? 2 * length : length;
    const int64_t folded = (index % period + period) % period;
    return (size_t)(folded < length ? folded : period - 1 - folded);
}

// In square spacings.
static inline double ss_triangle_area(const ss_surface *surface, double spacing, size_t triangle) {
    const double scale = surface->size / spacing;
    return v3_length(ss_area_vector(surface, triangle)) / 2 * scale * scale;
}

// How many texels a square spacing holds, of a triangle that has `area` of those.
static inline double ss_texel_density(const ss_raster *texels, double area) {
    return fabs(ss_raster_area(texels)) / 2 / (area + 1e-12);
}
