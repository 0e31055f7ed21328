// How far a place stands out from a thick part's smooth surface. That surface is a morphological
// opening: the union of the solid's balls of one radius, none of which fits into a finger.
#include "solid/parts.h"

// In voxels: half the thickness of the layer that the balls' centres lie in.
static const float LAYER = 0.6F;

static bool is_center(const ss_solid *solid, size_t voxel, float radius) {
    return fabsf(solid->depths[voxel] - radius) < LAYER;
}

ss_status ss_open_solid(ss_arena *arena, const ss_solid *solid, float radius, ss_opening *opening) {
    const size_t voxels = ss_voxel_count(solid);
    size_t count = 0;
    for (size_t voxel = 0; voxel < voxels; voxel++)
        count += is_center(solid, voxel, radius);
    SS_ALLOC(arena, opening->centers, count);
    for (size_t voxel = 0, next = 0; next < count; voxel++)
        if (is_center(solid, voxel, radius))
            opening->centers[next++] = ss_voxel_place(solid, voxel);
    return ss_kdtree_of(arena, opening->centers, NULL, count, &opening->tree);
}

float ss_relief_at(const ss_solid *solid, const ss_opening *opening, vec3s place) {
    const vec3s center =
        opening->centers[ss_kdtree_nearest(&opening->tree, place, INFINITY, NULL, NULL)];
    return v3_distance(place, center) - solid->depths[ss_voxel_at(solid, center)];
}
