// Copies of discs in an order in which neighbours in memory are neighbours in space.
#pragma once

#include "base/arena.h"
#include "draw/discs.h"
#include "geometry/disc_bounds.h"

// A local order moves no disc out of its run of this many rows, nor out of its block's rows.
enum { SS_WINDOW = 512 };

static inline uint32_t ss_placement_of(const ss_disc_arrays *arrays, size_t row, uint32_t last) {
    const uint32_t own = (uint32_t)(arrays->block ? arrays->block[row] : -1) + SS_BLOCK_PLACEMENTS;
    return arrays->generated[row] ? SS_NEW_PLACEMENT : own < last ? own : last;
}

// These point `arrays` at the copy, in which each disc has at most the placement `last`.
ss_status ss_order_discs(ss_job *job, ss_arena *arena, ss_disc_bounds bulk, uint32_t last,
                         ss_disc_arrays *arrays);
ss_status ss_order_discs_locally(ss_job *job, ss_arena *arena, float typical_radius, uint32_t last,
                                 ss_disc_arrays *arrays);
// A local order too, in which the discs of a packet face nearly the same way.
ss_status ss_order_discs_by_normal(ss_job *job, ss_arena *arena, uint32_t last,
                                   ss_disc_arrays *arrays);
