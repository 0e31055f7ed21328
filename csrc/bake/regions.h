// The hardness map cut into regions of nearly one colour. Shared by regions.c and color_mixtures.c.
#pragma once

#include "bake/patches.h"

enum { SS_SOFT_REGION = 1 };

typedef struct {
    ss_rgb color;
    bool plateau, varied, real; // its seed is a plateau; it has several colours; it is paint
    uint32_t begin, end;        // into ss_regions.members
    uint32_t smooth;            // how many of them are SS_SMOOTH
    uint32_t block;             // of a real region
} ss_region;

typedef struct {
    const ss_hardness *hardness;
    const ss_sample_graph *graph;
    const ss_paint *paint;
    // A map whose texels nearly all lie on edges has one texel for each block, and no fringes.
    bool palette;
    ss_patches patches;
    uint32_t *region_of; // for each sample; 0 until it is claimed
    uint32_t *members;   // the samples, region by region
    ss_region *regions;  // from SS_SOFT_REGION up
    size_t region_end;
} ss_regions;

// Makes more regions real. `labels` marks the samples of the others as strays.
ss_status ss_promote_regions(ss_arena *scratch, ss_regions *find, const int32_t *labels);
