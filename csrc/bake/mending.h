// Where a model stands off its cage, the nearest place can jump from one part of the cage to
// another, as between two fingers. Weights are doubted there, and filled in from around, along the
// model's own surface. doubts.c finds where, and mending.c fills them in.
//
// After Abdrashitov et al., "Robust Skin Weights Transfer via Weight Inpainting" (2023).
#pragma once

#include "bake/ground.h"
#include "bake/rig.h"

// Arrays are by place of the ground, and lengths in its units.
typedef struct {
    ss_ground ground;
    const vec3s *normals; // NULL for Gaussians, which take the weights and do not ride
    ss_apart apart;
    const vec3s *seats;   // the nearest places on the cage
    const float *facings; // the cosine between the normal and the cage's there
    size_t block_count;
    // SS_INFLUENCES each, strongest first. These are mended.
    int32_t *blocks;
    float *weights;
    // Filled in: how much each place may ride its seat. It is zero where the weights are doubted.
    float *trust;
} ss_mending;

ss_status ss_mend_weights(ss_job *job, const ss_mending *mending);

// Its first step, which fills `trust`.
ss_status ss_find_doubts(ss_job *job, ss_arena *scratch, const ss_mending *mending);

// As ss_beside, without the place itself, and without a cloud's points across a narrow slit or
// of blocks that are apart.
static inline int ss_joined_to(const ss_mending *mending, uint32_t place,
                               uint32_t joined[SS_MOST_BESIDE]) {
    const vec3s *normals = mending->ground.samples ? NULL : mending->normals;
    const int beside = ss_beside(&mending->ground, place, joined);
    int count = 0;
    for (int k = 0; k < beside; k++)
        if (joined[k] != place &&
            !(normals && v3_dot(normals[place], normals[joined[k]]) < -0.6F) &&
            !ss_are_apart(&mending->apart, mending->blocks[SS_INFLUENCES * (size_t)place],
                          mending->blocks[SS_INFLUENCES * (size_t)joined[k]]))
            joined[count++] = joined[k];
    return count;
}

static inline float ss_step(const ss_mending *mending, uint32_t from, uint32_t to) {
    return v3_distance(mending->ground.positions[from], mending->ground.positions[to]);
}
