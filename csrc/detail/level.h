// Levels of detail. Each is a whole model with twice the spacing of the one before, so the player
// poses it like any other.
#pragma once

#include "base/arena.h"
#include "geometry/vec.h"
#include "geometry/weight_table.h"

// The piece of the baked surface that a surfel stands for, in its own level's spacings.
typedef struct {
    float area, reach;
    bool on_outline; // at a border or a crease
} ss_footprint;

// The arrays of a model that differ between its levels, as docs/formats.md describes them.
typedef struct {
    size_t count, soft_count, riding_count, link_count; // `riding_count` are bound to the cage
    double spacing;
    vec3s *positions, *normals;
    float *radii, *weights, *cage_weights;
    uint8_t *colors;
    uint32_t *block, *weight_blocks, *chords, *links, *cage_corners;
    uint32_t *centrals; // for each soft surfel of a coarse level, its middle one in the finer
    // Where the grid is anchored, and NULL in a baked model. Only ss_coarsen sets these.
    vec3s corner;
    ss_footprint *footprints;
} ss_level;

// Merges the surfels of `fine`, which is only read, and whose indices are not trusted.
ss_status ss_coarsen(ss_job *job, ss_arena *arena, const ss_level *fine, ss_level *coarse);
