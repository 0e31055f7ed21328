// Steps 5 and 6: what makes the soft surfels follow the blocks.
//
// From here on a sample has a second number, as a surfel: the soft ones come first, so that a frame
// only touches the start of each array, and then the hard ones, block by block.
#pragma once

#include "bake/apart.h"
#include "bake/features.h"

enum { SS_INFLUENCES = 4 };

typedef struct {
    const ss_surface *surface; // these two are NULL for a capture, whose samples are its points
    const ss_samples *samples;
    size_t count;
    const ss_blocks *blocks;
    ss_apart apart;
    bool
        raw_weights; // leaves the harmonic weights as they are, for a caller that eases them itself

    uint32_t *sample_of, *surfel_of;
    vec3s *positions; // of the surfels, in spacings
    vec3s *centers;   // of the blocks, in spacings
    size_t soft_count;

    size_t link_count;
    uint32_t *links;  // three surfels each
    uint32_t *chords; // four surfels for each soft one

    int32_t *weight_blocks; // SS_INFLUENCES for each soft surfel, strongest first
    float *weights;
    float *depths; // for each soft surfel: 0 at a rim, rising to 1/2 and more between blocks
    size_t neighbor_count;
    uint32_t *neighbors; // pairs of blocks, most strongly joined first

    int cage_rounds;
    size_t riding_count; // soft_count with a cage, and else zero
    uint32_t *cage_corners;
    float *cage_weights;
} ss_rig;

// Each step fills the next group of fields.
ss_status ss_order_surfels(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_rig *rig);
ss_status ss_find_links(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_rig *rig);
ss_status ss_find_chords(ss_job *job, ss_arena *arena, ss_rig *rig);
ss_status ss_find_weights(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_rig *rig);
ss_status ss_bind_cage(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_features *features,
                       ss_rig *rig);

// An edge between two surfels. One with no weight is no edge, and the weights of edges between the
// same two add up. The solver suits weights from 1e-6 to 1e6.
typedef struct {
    uint32_t ends[2];
    float weight;
} ss_bond;

static inline bool ss_bond_holds(const ss_bond *bond) {
    return bond->weight > 0 && bond->ends[0] != bond->ends[1];
}

// As ss_find_weights, but over any graph. Bonds between hard surfels make their blocks neighbours,
// and a soft island moves as the nearest surfel off it does.
ss_status ss_weigh_bonds(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_bond *bonds,
                         size_t count, ss_rig *rig);

// Flat at both ends, so that the surface leaves a block without a crease.
static inline float ss_ease(float weight) {
    return glm_smoothstep(0, 1, weight);
}

static inline int32_t ss_block_of(const ss_rig *rig, uint32_t surfel) {
    return rig->blocks->labels[rig->sample_of[surfel]];
}
