// An occlusion buffer: the depth at which discs or Gaussians become opaque, for a rectangle of
// pixels.
#pragma once

#include "base/arena.h"
#include "base/sort.h"
#include "geometry/vec.h"

// What one disc or Gaussian covers. At the offset (x, y) from its centre, the square of the
// distance is conic.x x^2 + 2 conic.y x y + conic.z y^2, in radii or in standard deviations.
typedef struct {
    vec2s center, reach; // in pixels; `reach` is half its bounding box
    vec3s conic;
    float opacity;
    // It hides only what is deeper than this, which is past its own surface.
    float depth;
} ss_screen_ellipse;

enum { SS_OCCLUSION_SIGMAS = 3 };

static inline float ss_ellipse_distance2(const ss_screen_ellipse *ellipse, float x, float y) {
    return ellipse->conic.x * x * x + 2 * ellipse->conic.y * x * y + ellipse->conic.z * y * y;
}

// A sort key that rises with the depth, whatever its sign.
static inline uint32_t ss_depth_key(float depth) {
    const uint32_t bits = ss_float_bits(depth);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

typedef struct {
    int left, bottom, width, height; // in pixels
    float *depths;
} ss_occlusion;

// Fills in `depths`: where the ellipses let too little light through, or else infinity.
ss_status ss_occlusion_draw(ss_job *job, ss_arena *arena, const ss_screen_ellipse *ellipses,
                            size_t count, bool are_gaussian, ss_occlusion *occlusion);

// The deepest of the four pixels round a place, so that no slanted surface hides itself.
float ss_occlusion_depth(const ss_occlusion *occlusion, vec2s place);
