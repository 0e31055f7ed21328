// Soft surface that the links join to no block. A strand moves as the nearest surfel of its own
// part does. A loose part goes, whole, with the block that comes nearest to it.
// A capture's loose parts may be flakes of any surface, and go with the nearest surfel of any kind.
#include "bake/membrane.h"

#include "geometry/kdtree.h"
#include "geometry/sets.h"

typedef struct {
    bool held;  // some of it follows a block
    bool found; // its closest surfel, for a part that is not held
    uint32_t closest;
    float distance2;
} part;

typedef struct {
    const ss_rig *rig;
    const uint32_t *islands; // a capture's parts, by soft surfel
    uint32_t part;
} search;

static uint32_t part_of(const search *all, size_t surfel) {
    const ss_rig *rig = all->rig;
    if (!rig->surface) return all->islands[surfel];
    return rig->surface->parts[rig->samples->triangles[rig->sample_of[surfel]]];
}

static bool on_same_part(const void *context, uint32_t surfel) {
    const search *from = context;
    return part_of(from, surfel) == from->part;
}

static bool is_hard(const void *context, uint32_t surfel) {
    return surfel >= ((const search *)context)->rig->soft_count;
}

static ss_status number_islands(ss_arena *scratch, const ss_graph *graph, const uint32_t *strays,
                                size_t stray_count, search *all) {
    uint32_t *sets;
    SS_TRY(ss_sets_new(scratch, graph->count, &sets));
    for (size_t i = 0; i < stray_count; i++)
        for (size_t k = 0; k < graph->degrees[strays[i]]; k++)
            ss_sets_join(sets, strays[i], graph->arcs[graph->starts[strays[i]] + k].to);
    ss_sets_number(sets, graph->count);
    all->islands = sets;
    return SS_OK;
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
    search from = {.rig = rig};
    if (!rig->surface)
        SS_TRY(number_islands(scratch, &membrane->graph, strays, stray_count, &from));
    SS_ALLOC(scratch, parts, rig->surface ? rig->surface->part_count : rig->soft_count);
    SS_ALLOC(scratch, points, rig->count);
    for (uint32_t surfel = 0; surfel < rig->count; surfel++) {
        if (surfel < rig->soft_count && nearest[surfel] == SS_NONE) continue;
        if (rig->surface) parts[part_of(&from, surfel)].held = true;
        points[count++] = (ss_kd_point){rig->positions[surfel], surfel};
    }
    SS_TRY(ss_kdtree_build(scratch, points, count, &tree));
    for (size_t i = 0; i < stray_count; i++) {
        const vec3s position = rig->positions[strays[i]];
        from.part = part_of(&from, strays[i]);
        part *own = &parts[from.part];
        ss_kd_filter *filter = own->held ? on_same_part : rig->surface ? is_hard : NULL;
        const uint32_t found = ss_kdtree_nearest(
            &tree, position, own->found ? own->distance2 : INFINITY, filter, &from);
        if (found == SS_NONE) continue;
        membrane->stand_ins[strays[i]] = found;
        if (!own->held)
            *own = (part){false, true, found, v3_distance2(position, rig->positions[found])};
    }
    for (size_t i = 0; i < stray_count; i++)
        if (parts[part_of(&from, strays[i])].found)
            membrane->stand_ins[strays[i]] = parts[part_of(&from, strays[i])].closest;
    return SS_OK;
}
