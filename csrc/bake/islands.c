// Attaches the soft components that no link joins to a block. A strand follows the nearest surfel
// of its own part, and a loose part follows, whole, the nearest block. A capture's loose parts may
// be flakes of any surface, so they follow the nearest surfel, hard or soft.
#include "bake/laplacian.h"

#include "geometry/kdtree.h"
#include "geometry/sets.h"

enum { STRAYS_PER_POLL = 1024 };

typedef struct {
    bool is_attached; // some of it follows a block
    bool found;       // its closest surfel, for a part that is not held
    uint32_t closest;
    float distance2;
} part;

typedef struct {
    const ss_structure *structure;
    const uint32_t *islands; // a capture's parts, by soft surfel
    uint32_t part;
} search;

static uint32_t part_of(const search *all, size_t surfel) {
    const ss_structure *structure = all->structure;
    if (!structure->surface) return all->islands[surfel];
    return structure->surface->parts[structure->samples->triangles[structure->sample_of[surfel]]];
}

static bool on_same_part(const void *context, uint32_t surfel) {
    const search *from = context;
    return part_of(from, surfel) == from->part;
}

static bool is_hard(const void *context, uint32_t surfel) {
    return surfel >= ((const search *)context)->structure->soft_count;
}

// The latest search, which a query close by may reuse.
typedef struct {
    const part *searched;
    vec3s position;
    uint32_t found;
    float distance2;
} last_search;

// For a loose part, only a surfel that is nearer than its closest so far is of interest.
static uint32_t find_nearest(const ss_kdtree *tree, const search *from, const part *own,
                             vec3s position, last_search *last) {
    const bool applies = own == last->searched || (last->searched && !last->searched->is_attached &&
                                                   !own->is_attached && last->found != SS_NONE);
    if (applies &&
        v3_distance2(position, last->position) <= glm_pow2(SS_KD_SAME_PLACE) * last->distance2)
        return last->found;
    ss_kd_filter *filter = own->is_attached           ? on_same_part
                           : from->structure->surface ? is_hard
                                                      : NULL;
    const float reach2 = own->found ? own->distance2 : INFINITY;
    const uint32_t found = ss_kdtree_nearest(tree, position, reach2, filter, from);
    *last = (last_search){
        own, position, found,
        found == SS_NONE ? reach2 : v3_distance2(position, from->structure->positions[found])};
    return found;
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

ss_status ss_attach_islands(ss_job *job, ss_arena *scratch, const ss_structure *structure,
                            const uint32_t *nearest, ss_laplacian *laplacian) {
    uint32_t *strays, stray_count = 0;
    SS_ALLOC(scratch, strays, structure->soft_count);
    for (uint32_t node = 0; node < structure->soft_count; node++)
        if (nearest[node] == SS_NONE && laplacian->proxies[node] == node)
            strays[stray_count++] = node;
    if (!stray_count) return SS_OK;

    part *parts;
    ss_kd_point *points;
    ss_kdtree tree;
    size_t count = 0;
    search from = {.structure = structure};
    if (!structure->surface)
        SS_TRY(number_islands(scratch, &laplacian->graph, strays, stray_count, &from));
    SS_ALLOC(scratch, parts,
             structure->surface ? structure->surface->part_count : structure->soft_count);
    SS_ALLOC(scratch, points, structure->count);
    for (uint32_t surfel = 0; surfel < structure->count; surfel++) {
        if (surfel < structure->soft_count && nearest[surfel] == SS_NONE) continue;
        if (structure->surface) parts[part_of(&from, surfel)].is_attached = true;
        points[count++] = (ss_kd_point){structure->positions[surfel], surfel};
    }
    SS_TRY(ss_kdtree_build(scratch, points, count, &tree));
    last_search last = {0};
    for (size_t i = 0; i < stray_count; i++) {
        if (i % STRAYS_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        const vec3s position = structure->positions[strays[i]];
        from.part = part_of(&from, strays[i]);
        part *own = &parts[from.part];
        const uint32_t found = find_nearest(&tree, &from, own, position, &last);
        if (found == SS_NONE) continue;
        laplacian->proxies[strays[i]] = found;
        const float distance2 = v3_distance2(position, structure->positions[found]);
        if (!own->is_attached && !(own->found && own->distance2 < distance2))
            *own = (part){false, true, found, distance2};
    }
    for (size_t i = 0; i < stray_count; i++)
        if (parts[part_of(&from, strays[i])].found)
            laplacian->proxies[strays[i]] = parts[part_of(&from, strays[i])].closest;
    return SS_OK;
}
