// What makes the soft surfels follow the blocks: their links, blend weights and cage binding.
//
// A sample has a second index here, as a surfel. The soft ones come first, so that a frame only
// touches the start of each array, and then the hard ones, block by block.
#pragma once

#include "bake/apart.h"
#include "bake/features.h"
#include "geometry/graph.h"

typedef struct {
    const ss_surface *surface; // these two are NULL for a capture, whose samples are its points
    const ss_samples *samples;
    size_t count; // of samples, and so of surfels
    const ss_blocks *blocks;
    ss_apart apart;
    bool raw_weights; // leaves the harmonic weights uneased, for a caller that eases them itself

    uint32_t *sample_of, *surfel_of; // from one index to the other
    vec3s *positions;                // of the surfels, in spacings
    vec3s *centers;                  // of the blocks, in spacings
    size_t soft_count;

    struct {
        size_t count;
        uint32_t *triangles; // three surfels each
        uint32_t *chords;    // for each soft surfel, the ends of two crossing chords around it
    } links;

    struct {
        int32_t *blocks; // SS_INFLUENCES for each soft surfel, strongest first
        float *weights;  // likewise, with a sum of one
    } blend;
    float *depths; // for each soft surfel: 0 at a block, rising to 1/2 and more between blocks
    size_t neighbor_count;
    uint32_t *neighbors; // pairs of blocks, longest shared border first

    struct {
        size_t count;      // soft_count with a cage, and else zero
        int rounds;        // of subdivision
        uint32_t *corners; // three vertices of the refined cage for each soft surfel
        float *weights;    // barycentric, scaled by the share of the motion that the cage gives
    } cage;
} ss_structure;

// Each step fills the next group of fields.
ss_status ss_order_surfels(ss_job *job, ss_arena *arena, ss_arena *scratch,
                           ss_structure *structure);
ss_status ss_find_links(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_structure *structure);
ss_status ss_find_chords(ss_job *job, ss_arena *arena, ss_structure *structure);
// Over the links or, for a capture, over `edges` between surfels. There, edges between hard surfels
// make their blocks neighbours, and a soft island moves as the nearest surfel off it does.
ss_status ss_find_weights(ss_job *job, ss_arena *arena, ss_arena *scratch,
                          const ss_graph_edge *edges, size_t edge_count, ss_structure *structure);
ss_status ss_bind_cage(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_features *features,
                       ss_structure *structure);

static inline int32_t ss_block_of(const ss_structure *structure, uint32_t surfel) {
    return structure->blocks->labels[structure->sample_of[surfel]];
}
