// Soft surface that the links join to no block. A strand moves as the nearest surfel of its own
// part does. A loose part goes, whole, with the block that comes nearest to it.
#include "bake/membrane.h"

#include "geometry/kdtree.h"

typedef struct {
    bool held;        // some of it follows a block
    uint32_t closest; // hard surfel, for a part that is not held; zero until one is found
    float distance2;
} part;

typedef struct {
    const ss_rig *rig;
    uint32_t part;
} search;

static uint32_t part_of(const ss_rig *rig, size_t surfel) {
    return rig->surface->parts[rig->samples->triangles[rig->sample_of[surfel]]];
}

static bool on_same_part(const void *context, uint32_t surfel) {
    const search *from = context;
    return part_of(from->rig, surfel) == from->part;
}

static bool is_hard(const void *context, uint32_t surfel) {
    return surfel >= ((const search *)context)->rig->soft_count;
}

ss_status ss_adopt_islands(ss_arena *scratch, const ss_rig *rig, const uint32_t *nearest,
                           ss_membrane *membrane) {
    uint32_t *strays, stray_count = 0;
    SS_ALLOC(scratch, strays, rig->soft_count);
    for (uint32_t node = 0; node < rig->soft_count; node++)
        if (nearest[node] == SS_NONE && membrane->stand_ins[node] == node)
            strays[stray_count++] = node;
    if (!stray_count) return SS_OK;

    part *parts;
    ss_kd_point *points;
    ss_kdtree tree;
    size_t count = 0;
    SS_ALLOC(scratch, parts, rig->surface->part_count);
    SS_ALLOC(scratch, points, rig->samples->count);
    for (uint32_t surfel = 0; surfel < rig->samples->count; surfel++) {
        if (surfel < rig->soft_count && nearest[surfel] == SS_NONE) continue;
        parts[part_of(rig, surfel)].held = true;
        points[count++] = (ss_kd_point){rig->positions[surfel], surfel};
    }
    SS_TRY(ss_kdtree_build(scratch, points, count, &tree));
    for (size_t i = 0; i < stray_count; i++) {
        const vec3s position = rig->positions[strays[i]];
        const search from = {rig, part_of(rig, strays[i])};
        part *own = &parts[from.part];
        const float reach2 = own->closest ? own->distance2 : INFINITY;
        const uint32_t found =
            ss_kdtree_nearest(&tree, position, reach2, own->held ? on_same_part : is_hard, &from);
        if (found == SS_NONE) continue;
        membrane->stand_ins[strays[i]] = found;
        if (!own->held) *own = (part){false, found, v3_distance2(position, rig->positions[found])};
    }
    for (size_t i = 0; i < stray_count; i++)
        if (parts[part_of(rig, strays[i])].closest)
            membrane->stand_ins[strays[i]] = parts[part_of(rig, strays[i])].closest;
    return SS_OK;
}
