// Filters the Reeb graph. The arcs to the extremities stay, since those were chosen by persistence,
// and so do the persistent loops, each cut open where it closes. All else goes.
#include "autorig/reeb.h"

#include "geometry/sets.h"

static const float PERSISTENT = 0.08F; // of the size

static void keep_down_from(const ss_reeb *reeb, uint32_t ring, uint32_t *children, bool *is_kept) {
    for (; !is_kept[ring]; ring = reeb->rings[ring].parent) {
        is_kept[ring] = true;
        children[reeb->rings[ring].parent]++;
    }
}

// Two holes in one limb make a loop too, but its sides do not part.
static bool is_handle(const ss_ring *rings, uint32_t ring, float size) {
    const ss_ring *top = &rings[ring];
    float length = 0, parted = 0;
    for (uint32_t rival = top->rival; rival != SS_NONE && rival != ring && ring;
         ring = rings[ring].parent, rival = rings[rival].parent) {
        const float apart = v3_distance(rings[ring].center, rings[rival].center);
        length = glm_max(length, v3_distance(top->center, rings[ring].center));
        parted += rings[ring].radius > 0.5F && apart > rings[ring].radius + rings[rival].radius + 1
                      ? 2
                      : -1;
    }
    return parted > 0 && length > PERSISTENT * size;
}

// The pieces that holes have cut a ring into all get the centre and radius of the whole.
static ss_status mend_rings(ss_arena *arena, ss_reeb *reeb, float size) {
    ss_ring *rings = reeb->rings;
    uint32_t *sets;
    SS_TRY(ss_sets_new(arena, reeb->ring_count, &sets));
    for (uint32_t r = 0; r < reeb->ring_count; r++) {
        if (rings[r].rival == SS_NONE || is_handle(rings, r, size)) continue;
        for (uint32_t a = r, b = rings[r].rival; a != b && a && b;
             a = rings[a].parent, b = rings[b].parent)
            ss_sets_join(sets, a, b);
        rings[r].rival = SS_NONE;
    }
    for (uint32_t r = 0; r < reeb->ring_count; r++) {
        ss_ring *whole = &rings[ss_sets_find(sets, r)];
        if (whole == &rings[r]) continue;
        const float share = rings[r].weight / (whole->weight += rings[r].weight);
        const vec3s offset = v3_sub(rings[r].center, whole->center);
        whole->center = v3_madd(whole->center, offset, share);
        whole->radius = sqrtf(glm_lerp(glm_pow2(whole->radius), glm_pow2(rings[r].radius), share) +
                              share * (1 - share) * v3_length2(offset));
    }
    for (uint32_t r = 0; r < reeb->ring_count; r++) {
        const ss_ring *whole = &rings[ss_sets_find(sets, r)];
        rings[r].center = whole->center;
        rings[r].radius = whole->radius;
    }
    return SS_OK;
}

static void sum_subtrees(ss_reeb *reeb) {
    const ss_ring *rings = reeb->rings;
    for (size_t b = reeb->branch_count; b-- > 0;) {
        ss_branch *own = &reeb->branches[b];
        if (!own->child_count) own->furthest = own->last;
        if (own->parent == SS_NONE) continue;
        ss_branch *parent = &reeb->branches[own->parent];
        parent->area += own->area;
        if (!parent->child_count++ || rings[own->furthest].depth > rings[parent->furthest].depth)
            parent->furthest = own->furthest;
    }
}

ss_status ss_filter_reeb(ss_arena *arena, ss_reeb *reeb, float size) {
    ss_ring *rings = reeb->rings;
    uint32_t *children, *nearest_kept;
    bool *is_kept;
    SS_ALLOC(arena, children, reeb->ring_count);
    SS_ALLOC(arena, nearest_kept, reeb->ring_count);
    SS_ALLOC(arena, is_kept, reeb->ring_count);
    SS_TRY(mend_rings(arena, reeb, size));
    is_kept[0] = true;
    for (size_t r = reeb->ring_count - reeb->end_count; r < reeb->ring_count; r++)
        keep_down_from(reeb, (uint32_t)r, children, is_kept);
    for (uint32_t r = (uint32_t)reeb->ring_count, loops = 0; r-- > 0 && loops < SS_MOST_LOOPS;) {
        if (is_kept[r] || !is_handle(rings, r, size)) continue;
        keep_down_from(reeb, r, children, is_kept);
        loops++;
    }
    reeb->branch_count = 0;
    for (uint32_t r = 0; r < reeb->ring_count; r++) {
        const uint32_t parent = rings[r].parent;
        nearest_kept[r] = is_kept[r] ? r : nearest_kept[parent];
        if (is_kept[r] && r > 0 && children[parent] == 1) {
            rings[r].branch = rings[parent].branch;
        } else if (is_kept[r]) {
            rings[r].branch = (uint32_t)reeb->branch_count++;
            reeb->branches[rings[r].branch] = (ss_branch){
                .first = r, .parent = r ? rings[parent].branch : SS_NONE, .twin = SS_NONE};
        }
        ss_branch *branch = &reeb->branches[rings[nearest_kept[r]].branch];
        branch->area += rings[r].area;
        if (is_kept[r]) branch->last = r;
    }
    sum_subtrees(reeb);
    return SS_OK;
}
