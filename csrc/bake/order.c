// Puts the surfels in their final order, and finds the blocks' centres of gravity.
#include "bake/rig.h"

#include "base/sort.h"

// Soft surfels that are near in space are near in memory, by Morton order of cells this wide.
enum { CELL_SPACINGS = 8 };

static uint64_t spread_bits(uint64_t bits) {
    bits = (bits | bits << 32) & 0x001F00000000FFFF;
    bits = (bits | bits << 16) & 0x001F0000FF0000FF;
    bits = (bits | bits << 8) & 0x100F00F00F00F00F;
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3;
    return (bits | bits << 2) & 0x1249249249249249;
}

static uint64_t morton_key(vec3s position) {
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key |= spread_bits((uint64_t)fmaxf(position.raw[axis] / CELL_SPACINGS, 0)) << axis;
    return key;
}

// Slanted surface gets more samples, so each counts by the area that it stands for.
static ss_status find_centers(ss_arena *arena, ss_arena *scratch, ss_rig *rig) {
    const ss_samples *samples = rig->samples;
    double(*sums)[4];
    SS_ALLOC(scratch, sums, rig->blocks->count);
    SS_ALLOC(arena, rig->centers, rig->blocks->count);
    uint32_t triangle = SS_NONE;
    double density = 1;
    for (size_t i = 0; i < samples->count; i++) {
        if (rig->blocks->labels[i] < 0) continue;
        double *sum = sums[rig->blocks->labels[i]];
        if (samples->triangles[i] != triangle) {
            triangle = samples->triangles[i];
            density = fmaxf(glms_vec3_norm_one(v3_unit(ss_area_vector(rig->surface, triangle))), 1);
        }
        const double area = i < samples->hit_count ? 1 / density : 1e-6;
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += area * samples->positions[i].raw[axis];
        sum[3] += area;
    }
    for (size_t b = 0; b < rig->blocks->count; b++)
        for (int axis = 0; axis < 3; axis++)
            rig->centers[b].raw[axis] = (float)(sums[b][axis] / sums[b][3]);
    return SS_OK;
}

ss_status ss_order_surfels(ss_arena *arena, ss_arena *scratch, ss_rig *rig) {
    const ss_samples *samples = rig->samples;
    const int32_t *labels = rig->blocks->labels;
    uint32_t *starts; // of the soft surfels and of each block
    SS_ALLOC(scratch, starts, rig->blocks->count + 2);
    for (size_t i = 0; i < samples->count; i++)
        starts[labels[i] + 2]++;
    rig->soft_count = starts[1];
    for (size_t b = 0; b < rig->blocks->count; b++)
        starts[b + 2] += starts[b + 1];

    ss_keyed *soft;
    SS_ALLOC(scratch, soft, rig->soft_count);
    SS_ALLOC(arena, rig->sample_of, samples->count);
    SS_ALLOC(arena, rig->surfel_of, samples->count);
    SS_ALLOC(arena, rig->positions, samples->count);
    for (uint32_t i = 0; i < samples->count; i++) {
        const uint32_t surfel = starts[labels[i] + 1]++;
        rig->sample_of[surfel] = i;
        if (labels[i] == SS_SOFT) soft[surfel] = (ss_keyed){morton_key(samples->positions[i]), i};
    }
    SS_TRY(ss_sort_keyed(soft, rig->soft_count));
    for (uint32_t surfel = 0; surfel < samples->count; surfel++) {
        if (surfel < rig->soft_count) rig->sample_of[surfel] = soft[surfel].value;
        rig->surfel_of[rig->sample_of[surfel]] = surfel;
        rig->positions[surfel] = samples->positions[rig->sample_of[surfel]];
    }
    return find_centers(arena, scratch, rig);
}
