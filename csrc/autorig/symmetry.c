// Subtrees that match are twins, and the branches that lead to twins are the symmetry axis.
//
// The paper matches subtrees by their degrees. Here it is by length, girth and distance from the
// source, since twins seldom fork at just one level, and one hand may have more fingers found.
#include "autorig/path.h"

static const float MAX_MISMATCH = 0.6F;

static float mismatch(const ss_reeb *reeb, const ss_curve *curves, uint32_t a, uint32_t b) {
    if (ss_holds_branch(reeb, a, b) || ss_holds_branch(reeb, b, a)) return INFINITY;
    // The two sides of a loop are no pair of limbs.
    const size_t first_end = reeb->contour_count - reeb->end_count;
    if (reeb->branches[a].furthest < first_end || reeb->branches[b].furthest < first_end)
        return INFINITY;
    const float apart = reeb->contours[reeb->branches[a].furthest].depth -
                        reeb->contours[reeb->branches[b].furthest].depth;
    const float length = (ss_curve_length(&curves[a]) + ss_curve_length(&curves[b])) / 2 + 1;
    return ss_dissimilarity(&curves[a], &curves[b]) + fabsf(apart) / length;
}

static bool is_within_twin(const ss_reeb *reeb, uint32_t branch) {
    for (; branch != SS_NONE; branch = reeb->branches[branch].parent)
        if (reeb->branches[branch].twin != SS_NONE) return true;
    return false;
}

ss_status ss_find_symmetry(ss_arena *arena, ss_reeb *reeb) {
    ss_branch *branches = reeb->branches;
    const uint32_t count = (uint32_t)reeb->branch_count;
    ss_curve *curves;
    uint32_t *closest;
    SS_ALLOC(arena, curves, count);
    SS_ALLOC(arena, closest, count);
    for (uint32_t b = 0; b < count; b++) {
        ss_path path;
        ss_find_path(reeb, branches[b].first, branches[b].furthest, &path);
        ss_follow_path(&curves[b], reeb, &path);
    }
    for (uint32_t a = 0; a < count; a++) {
        float least = MAX_MISMATCH;
        closest[a] = a;
        for (uint32_t b = 0; b < count; b++) {
            const float own = mismatch(reeb, curves, a, b);
            if (own < least) least = own, closest[a] = b;
        }
    }
    // Larger subtrees come first, so that two arms are twins, and not their fingers.
    for (uint32_t b = 0; b < count; b++) {
        const uint32_t a = closest[b];
        if (a >= b || closest[a] != b || is_within_twin(reeb, a) || is_within_twin(reeb, b))
            continue;
        branches[a].twin = b;
        branches[b].twin = a;
        for (uint32_t on = ss_common_branch(reeb, a, b); on != SS_NONE; on = branches[on].parent)
            branches[on].on_axis = true;
    }
    return SS_OK;
}
