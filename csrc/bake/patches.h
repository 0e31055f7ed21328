// Patches: the connected sets of samples that have exactly one colour in the hardness map.
#pragma once

#include "bake/blocks.h"

// Samples of one patch that follow each other.
typedef struct {
    uint32_t begin, end;
    uint32_t earlier; // the patch's run before this one, or SS_NONE
} ss_run;

typedef struct {
    uint32_t last_run;
    uint32_t size, smooth, solid; // counts of its samples, and of those with each flag
    bool plateau;                 // some sample of it is SS_PLATEAU
} ss_patch;

// The surface may lead from the sample into another patch.
enum { SS_ON_RIM = 1 };

typedef struct {
    size_t count;
    ss_patch *patches;
    ss_run *runs;
    uint32_t *patch_of; // for each sample
    uint8_t *marks;     // for each sample: SS_ON_RIM or not
} ss_patches;

ss_status ss_find_patches(ss_job *job, ss_arena *arena, const ss_hardness *hardness,
                          ss_patches *found);
