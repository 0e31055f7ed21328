// A baked model as the core reads it: borrowed arrays, in the model's units. No index in them is
// trusted. python/model.c fills it from the records of structsurfel/_model.
#pragma once

#include "geometry/cage.h"
#include "geometry/weight_table.h"

// A mesh whose points are skinned, and then refined by the model's cage_rounds. It takes the place
// of the feature points' cage.
typedef struct {
    const vec3s *points; // at rest; NULL where there is no carrier
    ss_weight_table table;
    ss_polygons faces; // none for a skin
    ss_scheme scheme;
    bool linear; // or else blended by dual quaternions
} ss_carrier;

// Control points that a pose displaces. Soft surfels ride on them before the blocks move them.
typedef struct {
    size_t point_count, face_count; // no points where there is no warp
    const vec3s *points;            // at rest
    const uint32_t *faces;          // three points each; none if the points are a capture's own
    bool is_smooth;                 // or else each triangle stays flat

    const uint32_t *corners; // three points for each soft surfel; SS_NONE if it does not ride
    const float *weights;    // barycentric
    // Where the carrier is the same mesh, the control point that each of its points is; or NULL.
    const uint32_t *carrier_rows;

    // Morph target t displaces rows[k] by offsets[k], for k in [starts[t], starts[t + 1]).
    size_t target_count, entry_count;
    const uint32_t *starts, *rows;
    const vec3s *offsets;
} ss_warp;

// The soft surfels come first, and then the hard ones, block by block.
typedef struct ss_model {
    double spacing; // between neighbouring surfels

    size_t surfel_count;
    const vec3s *positions, *normals;
    const float *radii;
    const uint8_t *colors; // three bytes of sRGB each
    const uint32_t *block; // SS_NONE for a soft surfel

    size_t block_count, neighbor_count;
    const vec3s *centers;      // of gravity
    const uint32_t *neighbors; // pairs of blocks that the surface joins, most strongly joined first

    size_t soft_count;
    const uint32_t *weight_blocks; // SS_INFLUENCES for each soft surfel, strongest first
    const float *weights;          // likewise; they sum to one

    // NULL unless it is elastic. Its gaps are then measured on this model's surfels, weights and
    // chords: its own, or for a level of detail those of the finest. Only opening reads it.
    const struct ss_model *elastic;

    size_t link_count;
    const uint32_t *links;  // three surfels each
    const uint32_t *chords; // the four ends of two chords, for each soft surfel

    size_t feature_count, cage_face_count;
    const vec3s *feature_positions;
    const uint32_t *feature_block;
    const uint32_t *cage_faces; // four feature points each
    int cage_rounds;            // of subdivision
    ss_carrier carrier;

    size_t riding_count;          // soft_count with a cage, and else zero
    const uint32_t *cage_corners; // three vertices of the refined cage for each soft surfel
    const float *cage_weights;    // barycentric, and scaled to the cage's share of the motion

    ss_warp warp;
} ss_model;

typedef struct {
    ss_model discs; // with no chords, links or cage

    const vec3s *scales;    // standard deviations
    const float *rotations; // unit quaternions: w, x, y, z
    const float *opacity;   // from 0 to 1

    // The Gaussian field. A rim is a hard Gaussian that reaches into a gap.
    size_t rim_count;
    const uint32_t *rims;       // rows of the model, rising
    const uint32_t *rim_blocks; // as weight_blocks
    const float *levels; // the weights before easing: four for each soft Gaussian, then each rim
    const vec3s *slopes; // their gradients, per unit of length
} ss_gaussian_model;

static inline bool ss_all_below(const uint32_t *indices, size_t count, size_t limit) {
    bool below = true;
    for (size_t i = 0; i < count; i++)
        below &= indices[i] < limit;
    return below;
}

// Whether each surfel rides on points that the warp has, and each face is of such points.
static inline bool ss_warp_is_sound(const ss_model *model) {
    const ss_warp *warp = &model->warp;
    bool sound = ss_all_below(warp->faces, 3 * warp->face_count, warp->point_count);
    for (size_t k = 0; k < 3 * model->soft_count; k += 3)
        sound &=
            warp->corners[k] == SS_NONE || ss_all_below(warp->corners + k, 3, warp->point_count);
    return sound;
}
