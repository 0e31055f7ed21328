// The order in which to blend points, for a renderer that cannot sort on its device.
#pragma once

#include "base/arena.h"
#include "geometry/vec.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t key, number; // The key is the bits of a depth above zero, or 0 to be left out.
} ss_depth_pair;

// Stable, from the nearest on. The pairs belong to `arena`, and are replaced by the sorted ones.
ss_status ss_sort_by_depth(ss_arena *arena, ss_depth_pair **pairs, size_t *count);

typedef struct {
    size_t count, first_number;
    const vec3s *positions;
    const int32_t *block;
    // A point's depth is its dot product with planes[block + 1], or with the last of too few.
    const vec4s *planes;
    size_t plane_count;
} ss_depth_part;

// Floats hold no larger numbers exactly, and Blender's textures take nothing else.
enum { SS_MAX_ORDERED = 1 << 24 };

// Numbers each part's points from its `first_number`, and lists those whose depth is above zero,
// from the furthest on. `order` has room for all.
ss_status ss_depth_order(ss_job *job, const ss_depth_part *parts, size_t part_count, float *order,
                         size_t *listed);
