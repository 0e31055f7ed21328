// The bake of a mesh: from triangles and paint, or a weighted surface, to structsurfels.
#pragma once

#include "bake/weight_transfer.h"

typedef struct {
    ss_source source;
    double spacing, count;        // in the source's units, or in surfels; one of them is zero
    ss_map hardness, softness;    // either may be empty
    ss_weighted_surface weighted; // replaces both maps, unless it is zeroed
    size_t most_blocks;           // to merge down to, or zero
    bool with_weights;            // false stops after the feature points
} ss_bake_input;

// Lengths are in the source's units. With no hardness map every surfel is soft, and gets no
// weights.
typedef struct {
    double spacing;
    size_t count; // of surfels, which the next six arrays have a row for
    vec3s *positions, *normals;
    float *radii;
    ss_rgb *colors;
    int32_t *labels;   // a block, or SS_SOFT
    uint32_t *sources; // each surfel's row in a capture, or its triangle in a mesh
    ss_blocks blocks;
    ss_features features;
    ss_structure structure;
    ss_left_out left_out; // of a mesh
} ss_baked;

// The arrays of the result, and more that were needed on the way, are left in `arena`.
ss_status ss_bake(ss_job *job, ss_arena *arena, const ss_bake_input *input, ss_baked *baked);

// Only the first step. The surfels are in no order, and `labels`, if there is a hardness map, are
// as ss_label_at gives them.
ss_status ss_bake_samples(ss_job *job, ss_arena *arena, const ss_bake_input *input,
                          ss_baked *baked);

// The same, and also gives the welded mesh that was sampled.
ss_status ss_bake_surface(ss_job *job, ss_arena *arena, const ss_bake_input *input, ss_baked *baked,
                          ss_surface *surface);
