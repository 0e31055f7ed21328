// The steps of ss_coarsen: which surfels merge, what they become, and how those are linked.
#pragma once

#include "detail/level.h"

typedef struct {
    const ss_level *fine;
    ss_level *coarse;
    // A cell is a cube of the coarse spacing, within one block or the soft part.
    size_t cell_count;
    uint32_t *members;       // fine surfels, cell by cell
    uint32_t *first_members; // of each cell, and one past the last
    uint32_t *first_merged;  // each cell's first coarse surfel, and one past the last
    uint32_t *parents;       // for each fine surfel, the coarse one that it goes into
} ss_clusters;

// Gives each parent as a number within its cell, and counts the coarse surfels.
ss_status ss_find_clusters(ss_job *job, ss_arena *scratch, ss_clusters *clusters);

// Writes the coarse surfels and their weights, and makes the parents whole indices.
ss_status ss_merge_clusters(ss_job *job, ss_arena *arena, ss_clusters *clusters);

ss_status ss_link_clusters(ss_job *job, ss_arena *arena, ss_arena *scratch,
                           const ss_clusters *clusters);

static inline ss_footprint ss_footprint_of(const ss_level *level, size_t surfel) {
    if (level->footprints) return level->footprints[surfel];
    // A bake shrinks the discs at outlines, and leaves no point over 0.82 radii from a centre.
    const float radius = glm_clamp((float)(level->radii[surfel] / level->spacing), 1e-3F, 1e3F);
    return (ss_footprint){radius * radius, 0.82F * radius, radius < 0.9F};
}
