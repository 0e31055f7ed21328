// Where a model lies off its cage, the closest point can jump from one part of the cage to another,
// as between two fingers. weight_confidence.c finds those regions, and weight_inpainting.c fills in
// their weights along the model's own surface. After Abdrashitov et al., "Robust Skin Weights
// Transfer via Weight Inpainting" (2023).
#pragma once

#include "bake/sample_graph.h"
#include "bake/structure.h"

// Arrays are by sample of the graph, and lengths in its units.
typedef struct {
    ss_sample_graph graph;
    const vec3s *normals; // NULL for Gaussians
    ss_apart apart;
    const vec3s *closest; // the closest points on the cage
    const float *facings; // the cosine between the normal and the cage's there
    size_t block_count;
    // SS_INFLUENCES each, strongest first. The unreliable ones are overwritten.
    int32_t *blocks;
    float *weights;
    // Output: the share of each sample's motion that the cage may give; 0 where it is inpainted.
    float *confidence;
} ss_inpainting;

ss_status ss_inpaint_weights(ss_job *job, const ss_inpainting *inpainting);

// Its first step, which fills `confidence`.
ss_status ss_find_confidence(ss_job *job, const ss_inpainting *inpainting);

// As ss_adjacent, but without the sample itself, a cloud's points across a narrow slit, or samples
// of blocks that are apart.
static inline int ss_joined_to(const ss_inpainting *inpainting, uint32_t sample,
                               uint32_t joined[SS_MAX_ADJACENT]) {
    const vec3s *normals = inpainting->graph.samples ? NULL : inpainting->normals;
    const int adjacent = ss_adjacent(&inpainting->graph, sample, joined);
    int count = 0;
    for (int k = 0; k < adjacent; k++)
        if (joined[k] != sample &&
            !(normals && v3_dot(normals[sample], normals[joined[k]]) < -0.6F) &&
            !ss_are_apart(&inpainting->apart, inpainting->blocks[SS_INFLUENCES * (size_t)sample],
                          inpainting->blocks[SS_INFLUENCES * (size_t)joined[k]]))
            joined[count++] = joined[k];
    return count;
}

static inline float ss_step(const ss_inpainting *inpainting, uint32_t from, uint32_t to) {
    return v3_distance(inpainting->graph.positions[from], inpainting->graph.positions[to]);
}
