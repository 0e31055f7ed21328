// All the kernels, under the names that SS_NAMED gives, for the lanes that were included before.
#include "draw/disc_kernels.h"
#include "draw/gaussian_kernels.h"

#include "base/parallel.h"
#include "base/sort.h"

#define EACH_GROUP(lane) for (size_t lane = 0; (lane) < SS_PACKET; (lane) += SS_LANES)

static const ss_floats RISING = {0, 1, 2, 3, 4, 5, 6, 7};

// Each uses those before it.
// clang-format off
#include "draw/screen.inc"
#include "draw/lighting.inc"
#include "draw/ellipses.inc"
#include "draw/stamps.inc"
#include "draw/shading.inc"
#include "draw/passes.inc"
#include "draw/footprints.inc"
#include "draw/blending.inc"
// clang-format on

void SS_NAMED(ss_splat_tile)(const void *splatting, const ss_screen_tile *tile) {
    splat_tile(splatting, tile);
}

void SS_NAMED(ss_project_gaussians)(void *projection, size_t begin, size_t end) {
    project_range(projection, begin, end);
}

void SS_NAMED(ss_blend_tile)(const void *compositing, const ss_screen_tile *tile) {
    blend_tile(compositing, tile);
}
