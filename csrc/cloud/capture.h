// What the bakes of all captures share: from painted points to blocks and surfels.
//
//     ss_cloud_open, ss_cloud_connect    the points and their neighbours (cloud.h)
//     ss_cloud_find_blocks               baked->blocks, whose labels are by point
//     ss_cloud_order                     baked->structure's order; its "samples" are the points
//     ss_cloud_find_cuts                 for ss_is_cut, to leave edges and links out
//     ss_find_weights                    blend weights and neighbours (bake/structure.h)
//     ss_cloud_finish                    the rest of `baked`, in the source's units
#pragma once

#include "bake/bake.h"
#include "cloud/cloud.h"

typedef struct {
    size_t count;
    const vec3s *positions;       // in the source's units
    const vec3s *normals;         // or NULL
    const ss_rgb *colors;         // or NULL
    ss_map hardness;              // a colour or a label for each point; or empty, where all is soft
    ss_weighted_surface weighted; // a cage, which takes the place of both maps unless it is zeroed
    bool links_all;               // where there is no map
    size_t most_blocks;           // or zero
    size_t apart_count;
    const int32_t *apart; // pairs of blocks, as ss_blocks.ids has them
    const int32_t *ties;  // two labels for each point, or NULL; points that share none are apart,
                          // unless one has -1
    double spacing, kept_count; // to thin the cloud; one or both are zero
    const vec3s *to_scanner;    // directions, which are zero where unknown; or NULL
} ss_cloud_input;

// The rows of the input that its spacing or kept_count leave, for ss_cloud_open. NULL is all.
ss_status ss_cloud_thin(ss_job *job, ss_arena *arena, const ss_cloud_input *input, uint32_t **rows,
                        size_t *kept);

// From the paint, or else from the input's weighted surface, which also fills `transfer`. `normals`
// are by point, and NULL for Gaussians.
ss_status ss_cloud_find_blocks(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                               const ss_cloud_input *input, const vec3s *normals,
                               ss_transfer *transfer, ss_blocks *blocks);

// Soft first and then block by block, each in the cloud's order. `masses`, by point, weight the
// blocks' centres, and may be NULL. The structure's positions and centres are in the cloud's units.
ss_status ss_cloud_order(ss_job *job, ss_arena *arena, const ss_cloud *cloud, const float *masses,
                         ss_baked *baked);

// The surface is cut between the geodesic Voronoi regions of blocks that are apart.
typedef struct {
    const ss_apart *apart;
    int32_t *nearest_blocks; // by point, or NULL where nothing is apart
    int32_t *ties;           // likewise, as the input has them
} ss_cuts;

// Also sets the structure's `apart`. Unless `transfer` is zeroed, a point's strongest block counts
// as its nearest.
ss_status ss_cloud_find_cuts(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                             const ss_cloud_input *input, const ss_transfer *transfer,
                             ss_baked *baked, ss_cuts *cuts);

static inline bool ss_is_cut(const ss_cuts *cuts, uint32_t point, uint32_t other) {
    if (cuts->ties) {
        const int32_t *a = cuts->ties + 2 * (size_t)point, *b = cuts->ties + 2 * (size_t)other;
        if ((a[0] | b[0]) >= 0 && a[0] != b[0] && a[0] != b[1] && a[1] != b[0] && a[1] != b[1])
            return true;
    }
    return cuts->nearest_blocks &&
           ss_are_apart(cuts->apart, cuts->nearest_blocks[point], cuts->nearest_blocks[other]);
}

// Gathers the surfels' sources, positions, colours and labels. Normals, radii, links and chords are
// the caller's, and stay NULL if it has none. The spacing is the cloud's unit, unless it is set.
ss_status ss_cloud_finish(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                          const ss_cloud_input *input, ss_baked *baked);
