// From the softness map's dots to feature points, and from those to the cage. dots.c finds the
// dots, features.c places them, and cage_topology.c joins them into quads.
#pragma once

#include "bake/blocks.h"

enum { SS_MAX_FEATURES = 1 << 18 };

// From the ranks of a dot's red, green and blue.
typedef struct {
    int32_t column, row, grid;
} ss_place;

typedef struct {
    size_t count;     // sorted by grid, then row, then column
    vec3s *positions; // in spacings, as the samples are
    int32_t *blocks;  // the one that each moves with
    ss_place *places;
    uint32_t *samples; // the nearest sample of each
    size_t face_count;
    uint32_t *faces;             // four feature points each
    size_t on_soft, off_surface; // dots that were moved to a block, and left out
} ss_features;

// With no `blocks`, feature points get SS_SOFT.
ss_status ss_find_features(ss_job *job, ss_arena *arena, const ss_surface *surface,
                           const ss_samples *samples, const ss_blocks *blocks,
                           const ss_map *softness, ss_features *features);

// A connected mark in the map, and the sums over the surface that it covers, in spacings.
typedef struct {
    ss_rgb color;
    double area, moment[3], square_moment; // the integrals of 1, p and |p|^2
    double texel_width;                    // the width of its widest texel
    uint32_t triangle;                     // one that it covers
    ss_place place;
} ss_dot;

ss_status ss_find_dots(ss_job *job, ss_arena *scratch, const ss_surface *surface, double spacing,
                       const ss_map *softness, ss_dot **dots, size_t *count);

ss_status ss_join_features(ss_arena *arena, ss_arena *scratch, const ss_samples *samples,
                           ss_features *features);

static inline uint64_t ss_place_key(ss_place place) {
    return (uint64_t)place.grid << 32 | (uint64_t)place.row << 16 | (uint64_t)place.column;
}
