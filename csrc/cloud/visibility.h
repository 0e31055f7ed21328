// Compares the sides of patches by what is visible from afar.
#pragma once

#include "cloud/point_surface.h"

// Each is about the normal of the patch's first site.
typedef struct {
    uint32_t site;
    float size;    // about how many sites it has
    float vote;    // from 1, if it is surely on the side of the largest patch's, to -1
    float outward; // summed over patches whose normals agree: positive if those face outward
} ss_visible_patch;

// From the largest down. There are none where there is nothing to compare.
typedef struct {
    size_t count;
    ss_visible_patch *patches;
    bool overrules_guess; // as a whole, so that neighbours' votes deserve less trust
} ss_visibility;

// `patches` has, for each site, twice the first site of its patch, and one more if their normals
// are on opposite sides. The lowest bit of `guess` is set for normals that seem to face inward.
ss_status ss_find_visibility(ss_job *job, ss_arena *arena, const ss_point_surface *surface,
                             const uint32_t *patches, const uint32_t *guess, ss_visibility *found);
