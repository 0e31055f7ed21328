// The bake of Gaussian splats. It sorts them and finds how they follow the blocks, and changes
// none.
#pragma once

#include "cloud/capture.h"
#include "gaussians/field.h"

typedef struct {
    ss_cloud_input points;
    const vec3s *scales;              // standard deviations, in the source's units
    const float *rotations, *opacity; // w, x, y, z; and from 0 to 1
} ss_gaussian_input;

// The linear field of the blocks' weights around one Gaussian (field.h). Unused entries repeat the
// first block, with no level or slope.
typedef struct {
    int32_t blocks[SS_FIELD_BLOCKS];
    float levels[SS_FIELD_BLOCKS];
    vec3s slopes[SS_FIELD_BLOCKS];
} ss_local_field;

// Levels and slopes have SS_FIELD_BLOCKS entries for each soft Gaussian, and then for each rim.
typedef struct {
    size_t rim_count;
    uint32_t *rims;      // rising: the hard Gaussians that reach into a gap
    int32_t *rim_blocks; // SS_FIELD_BLOCKS for each rim
    float *levels;       // at the centre
    vec3s *slopes;       // their gradients, per unit of the source
} ss_baked_field;

// A Gaussian's disc has its shortest axis as the normal, and two sigmas as the radius. The arrays
// of the result, and more that were needed on the way, are left in `arena`.
ss_status ss_bake_gaussians(ss_job *job, ss_arena *arena, const ss_gaussian_input *input,
                            ss_baked *baked, ss_baked_field *fields);

// What the steps share.
typedef struct {
    const ss_gaussian_input *input;
    ss_cloud cloud;
    ss_cuts cuts;
    ss_baked *baked;
} ss_gaussian_bake;

// How much a point's k-th neighbour counts for it; zero where the two are apart.
static inline float ss_closeness(const ss_gaussian_bake *bake, uint32_t point, size_t k) {
    const ss_cloud *cloud = &bake->cloud;
    if (ss_is_cut(&bake->cuts, point, ss_cloud_row(cloud, point)[k])) return 0;
    const float share =
        ss_cloud_distances(cloud, point)[k] / (ss_cloud_reach(cloud, point) + 1e-20F);
    return glm_pow2(1 - 0.85F * share * share);
}

// The linear field that best fits the blend weights around a point. Slopes are per unit of the
// cloud.
ss_local_field ss_fit_field(const ss_gaussian_bake *bake, uint32_t point);

// Lists the hard Gaussians that reach into a gap, in rising order, and their fields.
ss_status ss_find_rims(ss_job *job, ss_arena *arena, ss_arena *scratch,
                       const ss_gaussian_bake *bake, ss_baked_field *fields,
                       ss_local_field **rim_fields);
