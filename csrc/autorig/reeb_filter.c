// Simplifies the Reeb graph to a tree. It keeps the arcs to the extremities, which were chosen by
// persistence, and the persistent loops, each cut open where it closes.
#include "autorig/reeb.h"

#include "geometry/sets.h"

static const float PERSISTENT = 0.08F; // of the size

static void keep_down_from(const ss_reeb *reeb, uint32_t contour, uint32_t *children,
                           bool *is_kept) {
    for (; !is_kept[contour]; contour = reeb->contours[contour].parent) {
        is_kept[contour] = true;
        children[reeb->contours[contour].parent]++;
    }
}

// Two holes in one limb make a loop too, but its sides do not part.
static bool is_handle(const ss_contour *contours, uint32_t contour, float size) {
    const ss_contour *top = &contours[contour];
    float length = 0, parted = 0;
    for (uint32_t loop_side = top->loop_side;
         loop_side != SS_NONE && loop_side != contour && contour;
         contour = contours[contour].parent, loop_side = contours[loop_side].parent) {
        const float apart = v3_distance(contours[contour].center, contours[loop_side].center);
        length = glm_max(length, v3_distance(top->center, contours[contour].center));
        parted += contours[contour].radius > 0.5F &&
                          apart > contours[contour].radius + contours[loop_side].radius + 1
                      ? 2
                      : -1;
    }
    return parted > 0 && length > PERSISTENT * size;
}

// The pieces that holes have cut a contour into all get the centre and radius of the whole.
static ss_status merge_split_contours(ss_arena *arena, ss_reeb *reeb, float size) {
    ss_contour *contours = reeb->contours;
    uint32_t *sets;
    SS_TRY(ss_sets_new(arena, reeb->contour_count, &sets));
    for (uint32_t r = 0; r < reeb->contour_count; r++) {
        if (contours[r].loop_side == SS_NONE || is_handle(contours, r, size)) continue;
        for (uint32_t a = r, b = contours[r].loop_side; a != b && a && b;
             a = contours[a].parent, b = contours[b].parent)
            ss_sets_join(sets, a, b);
        contours[r].loop_side = SS_NONE;
    }
    for (uint32_t r = 0; r < reeb->contour_count; r++) {
        ss_contour *whole = &contours[ss_sets_find(sets, r)];
        if (whole == &contours[r]) continue;
        const float share = contours[r].weight / (whole->weight += contours[r].weight);
        const vec3s offset = v3_sub(contours[r].center, whole->center);
        whole->center = v3_madd(whole->center, offset, share);
        whole->radius =
            sqrtf(glm_lerp(glm_pow2(whole->radius), glm_pow2(contours[r].radius), share) +
                  share * (1 - share) * v3_length2(offset));
    }
    for (uint32_t r = 0; r < reeb->contour_count; r++) {
        const ss_contour *whole = &contours[ss_sets_find(sets, r)];
        contours[r].center = whole->center;
        contours[r].radius = whole->radius;
    }
    return SS_OK;
}

static void sum_subtrees(ss_reeb *reeb) {
    const ss_contour *contours = reeb->contours;
    for (size_t b = reeb->branch_count; b-- > 0;) {
        ss_branch *own = &reeb->branches[b];
        if (!own->child_count) own->furthest = own->last;
        if (own->parent == SS_NONE) continue;
        ss_branch *parent = &reeb->branches[own->parent];
        parent->area += own->area;
        if (!parent->child_count++ ||
            contours[own->furthest].depth > contours[parent->furthest].depth)
            parent->furthest = own->furthest;
    }
}

ss_status ss_filter_reeb(ss_arena *arena, ss_reeb *reeb, float size) {
    ss_contour *contours = reeb->contours;
    uint32_t *children, *nearest_kept;
    bool *is_kept;
    SS_ALLOC(arena, children, reeb->contour_count);
    SS_ALLOC(arena, nearest_kept, reeb->contour_count);
    SS_ALLOC(arena, is_kept, reeb->contour_count);
    SS_TRY(merge_split_contours(arena, reeb, size));
    is_kept[0] = true;
    for (size_t r = reeb->contour_count - reeb->end_count; r < reeb->contour_count; r++)
        keep_down_from(reeb, (uint32_t)r, children, is_kept);
    for (uint32_t r = (uint32_t)reeb->contour_count, loops = 0; r-- > 0 && loops < SS_MAX_LOOPS;) {
        if (is_kept[r] || !is_handle(contours, r, size)) continue;
        keep_down_from(reeb, r, children, is_kept);
        loops++;
    }
    reeb->branch_count = 0;
    for (uint32_t r = 0; r < reeb->contour_count; r++) {
        const uint32_t parent = contours[r].parent;
        nearest_kept[r] = is_kept[r] ? r : nearest_kept[parent];
        if (is_kept[r] && r > 0 && children[parent] == 1) {
            contours[r].branch = contours[parent].branch;
        } else if (is_kept[r]) {
            contours[r].branch = (uint32_t)reeb->branch_count++;
            reeb->branches[contours[r].branch] = (ss_branch){
                .first = r, .parent = r ? contours[parent].branch : SS_NONE, .twin = SS_NONE};
        }
        ss_branch *branch = &reeb->branches[contours[nearest_kept[r]].branch];
        branch->area += contours[r].area;
        if (is_kept[r]) branch->last = r;
    }
    sum_subtrees(reeb);
    return SS_OK;
}
