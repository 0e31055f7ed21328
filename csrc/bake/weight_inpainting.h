// Where a model stands off its cage, the nearest place can jump from one part of the cage to
// another, as between two fingers. Weights are doubted there, and filled in from around, along the
// model's own surface. doubts.c finds where, and mending.c fills them in.
//
// After Abdrashitov et al., "Robust Skin Weights Transfer via Weight Inpainting" (2023).
#pragma once

#include "bake/sample_graph.h"
#include "bake/structure.h"

// Arrays are by place of the ground, and lengths in its units.
typedef struct {
    ss_sample_graph graph;
    const vec3s *normals; // NULL for Gaussians, which take the weights and do not ride
    ss_apart apart;
    const vec3s *closest; // the nearest places on the cage
    const float *facings; // the cosine between the normal and the cage's there
    size_t block_count;
    // SS_INFLUENCES each, strongest first. These are mended.
    int32_t *blocks;
    float *weights;
    // Filled in: how much each place may ride its seat. It is zero where the weights are doubted.
    float *confidence;
} ss_inpainting;

ss_status ss_inpaint_weights(ss_job *job, const ss_inpainting *inpainting);

// Its first step, which fills `trust`.
ss_status ss_find_confidence(ss_job *job, const ss_inpainting *inpainting);

// As ss_adjacent, without the place itself, and without a cloud's points across a narrow slit or
// of blocks that are apart.
static inline int ss_joined_to(const ss_inpainting *inpainting, uint32_t place,
                               uint32_t joined[SS_MAX_ADJACENT]) {
    const vec3s *normals = inpainting->graph.samples ? NULL : inpainting->normals;
    const int beside = ss_adjacent(&inpainting->graph, place, joined);
    int count = 0;
    for (int k = 0; k < beside; k++)
        if (joined[k] != place &&
            !(normals && v3_dot(normals[place], normals[joined[k]]) < -0.6F) &&
            !ss_are_apart(&inpainting->apart, inpainting->blocks[SS_INFLUENCES * (size_t)place],
                          inpainting->blocks[SS_INFLUENCES * (size_t)joined[k]]))
            joined[count++] = joined[k];
    return count;
}

static inline float ss_step(const ss_inpainting *inpainting, uint32_t from, uint32_t to) {
    return v3_distance(inpainting->graph.positions[from], inpainting->graph.positions[to]);
}
