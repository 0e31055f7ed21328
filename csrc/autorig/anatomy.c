// Recognises a biped or a quadruped: two pairs of twin branches along the symmetry axis, with a
// trunk between them. The file's axes only decide the front of a figure that has none.
#include "autorig/anatomy.h"

#include <string.h>

// Contours that are wider than this share of the trunk's lie on the trunk.
static const float WIDEST_LIMB = 0.75F;
static const float ALL_ALIKE = 0.3F;
// Of a contour's radius. For two circles that touch it is 0.71.
static const float LOBED = 0.4F, FLAT = 0.8F;
// A pair that reaches less than this share as far as the legs do is on the head.
static const float EARS = 0.27F;

static float reach_of(const ss_reeb *reeb, uint32_t branch) {
    return reeb->contours[reeb->branches[branch].furthest].depth;
}

// A pair that has grown together is its own twin.
static uint32_t twin_of(const ss_reeb *reeb, uint32_t branch) {
    return reeb->branches[branch].twin == SS_NONE ? branch : reeb->branches[branch].twin;
}

static float start_of(const ss_reeb *reeb, uint32_t branch) {
    return (reeb->contours[reeb->branches[branch].first].depth +
            reeb->contours[reeb->branches[twin_of(reeb, branch)].first].depth) /
           2;
}

static bool leads_pair(const ss_reeb *reeb, uint32_t branch) {
    return reeb->branches[branch].twin != SS_NONE && reeb->branches[branch].twin > branch;
}

static void trace_limb(const ss_reeb *reeb, uint32_t branch, vec3s side, float trunk_radius,
                       ss_limb *limb) {
    *limb = (ss_limb){.branch = branch};
    ss_path *path = &limb->path;
    ss_find_path(reeb, reeb->branches[branch].first, reeb->branches[branch].furthest, path);
    size_t skipped = 0;
    while (skipped < path->count * 3 / 4 &&
           reeb->contours[path->contours[skipped]].radius > WIDEST_LIMB * trunk_radius)
        skipped++;
    path->count -= skipped;
    memmove(path->contours, path->contours + skipped, path->count * sizeof *path->contours);
    path->side = side;
    ss_follow_path(&limb->curve, reeb, path);
}

// Two legs that touch all along are one branch, whose contours have a lobe to each side.
static uint32_t find_fused_pair(const ss_reeb *reeb, uint32_t twin, vec3s side) {
    uint32_t found = SS_NONE;
    for (uint32_t b = 1; b < reeb->branch_count; b++) {
        const ss_branch *own = &reeb->branches[b];
        if (own->child_count || own->twin != SS_NONE || ss_holds_branch(reeb, twin, b) ||
            ss_holds_branch(reeb, reeb->branches[twin].twin, b))
            continue;
        float lobed = 0, all = 0;
        for (uint32_t r = own->last; r != reeb->contours[own->first].parent;
             r = reeb->contours[r].parent) {
            const ss_contour *contour = &reeb->contours[r];
            lobed += contour->area * fabsf(v3_dot(contour->lobe, side));
            all += contour->area * contour->radius;
        }
        if (lobed > LOBED * all && (found == SS_NONE || own->area > reeb->branches[found].area))
            found = b;
    }
    return found;
}

static uint32_t furthest_pair(const ss_reeb *reeb, uint32_t but) {
    uint32_t found = SS_NONE;
    for (uint32_t b = 0; b < reeb->branch_count; b++)
        if (leads_pair(reeb, b) && b != but &&
            (found == SS_NONE || reach_of(reeb, b) > reach_of(reeb, found)))
            found = b;
    return found;
}

// The two pairs that reach furthest, the nearer first. Any other must be small, or on the head.
static bool choose_pairs(const ss_reeb *reeb, uint32_t pairs[2], vec3s *side) {
    const uint32_t first = furthest_pair(reeb, SS_NONE);
    if (first == SS_NONE) return false;
    *side = v3_unit(v3_sub(reeb->contours[reeb->branches[first].first].center,
                           reeb->contours[reeb->branches[twin_of(reeb, first)].first].center));
    uint32_t second = furthest_pair(reeb, first);
    const float reach = second == SS_NONE ? 0 : reach_of(reeb, second) / reach_of(reeb, first);
    const uint32_t fused = reach < 2 * EARS ? find_fused_pair(reeb, first, *side) : SS_NONE;
    if (reach < EARS ||
        (fused != SS_NONE && reeb->branches[fused].area > 2 * reeb->branches[second].area))
        second = fused;
    if (second == SS_NONE) return false;
    const bool is_first_nearer = start_of(reeb, first) < start_of(reeb, second);
    pairs[!is_first_nearer] = first;
    pairs[is_first_nearer] = second;
    for (uint32_t b = 0; b < reeb->branch_count; b++)
        if (leads_pair(reeb, b) && b != first && b != second &&
            reach_of(reeb, b) > 0.65F * reach_of(reeb, pairs[0]) &&
            reeb->branches[b].area > 0.25F * reeb->branches[pairs[0]].area)
            return false;
    return true;
}

static void trace_pair(const ss_reeb *reeb, uint32_t branch, vec3s side, float trunk_radius,
                       ss_limb pair[2]) {
    const uint32_t twin = twin_of(reeb, branch);
    trace_limb(reeb, branch, v3_scale(side, twin == branch), trunk_radius, &pair[0]);
    trace_limb(reeb, twin, v3_scale(side, -(twin == branch)), trunk_radius, &pair[1]);
}

// Flat limbs are no creature's: they may be the corners of the ground under a scan.
static bool is_flat(const ss_reeb *reeb, const ss_limb *limb) {
    size_t flat = 0;
    for (size_t k = 0; k < limb->path.count; k++) {
        const ss_contour *contour = &reeb->contours[limb->path.contours[k]];
        flat += v3_length(contour->lobe) > FLAT * contour->radius;
    }
    return 2 * flat > limb->path.count;
}

// Whether the head is like the limbs, as in a starfish.
static bool are_all_alike(const ss_reeb *reeb, const ss_anatomy *found) {
    ss_path path = found->front;
    ss_limb head = {0};
    while (path.count > 1 &&
           reeb->contours[path.contours[path.count - 1]].radius > WIDEST_LIMB * found->trunk_radius)
        path.count--;
    ss_reverse_path(&path);
    ss_follow_path(&head.curve, reeb, &path);
    return ss_dissimilarity(&head.curve, &found->arms[0].curve) < ALL_ALIKE &&
           ss_dissimilarity(&head.curve, &found->legs[0].curve) < ALL_ALIKE;
}

// The largest single subtree at the rear.
static void find_tail(const ss_reeb *reeb, ss_anatomy *found) {
    const ss_limb *limbs[] = {found->arms, found->arms + 1, found->legs, found->legs + 1};
    const vec3s front = ss_pair_middle(found->arms, 0), rear = ss_pair_middle(found->legs, 0);
    uint32_t tail = SS_NONE;
    for (uint32_t b = 0; b < reeb->branch_count; b++) {
        const ss_branch *own = &reeb->branches[b];
        bool is_free = own->twin == SS_NONE &&
                       v3_along_segment(reeb->contours[own->first].center, front, rear) > 0.7F;
        for (int k = 0; k < 4; k++)
            is_free &= !ss_holds_branch(reeb, b, limbs[k]->branch) &&
                       !ss_holds_branch(reeb, limbs[k]->branch, b);
        if (is_free && (tail == SS_NONE || own->area > reeb->branches[tail].area)) tail = b;
    }
    if (tail != SS_NONE) trace_limb(reeb, tail, (vec3s){0}, found->trunk_radius, &found->tail);
}

static vec3s direction_of(const ss_limb *limb) {
    return v3_unit(v3_sub(ss_curve_at(&limb->curve, 0.8F).place, limb->curve.knots[0].place));
}

static vec3s mean_direction(const ss_limb pair[2]) {
    return glms_vec3_center(direction_of(&pair[0]), direction_of(&pair[1]));
}

static float spread_of(const ss_limb pair[2]) {
    return v3_distance(direction_of(&pair[0]), direction_of(&pair[1])) / 2;
}

static vec3s across(const ss_limb pair[2], vec3s spine) {
    return v3_unit(
        v3_reject(v3_sub(pair[0].curve.knots[0].place, pair[1].curve.knots[0].place), spine));
}

// A biped's legs continue its spine; or it sits with its arms out; or its arms are too short to
// walk on.
static bool is_biped(const ss_anatomy *found, vec3s spine) {
    return v3_dot(mean_direction(found->legs), spine) < -0.7F ||
           (spread_of(found->arms) > 0.6F && spread_of(found->legs) < 0.3F) ||
           ss_curve_length(&found->arms[0].curve) < 0.4F * ss_curve_length(&found->legs[0].curve);
}

// Toes point forward, and so do legs that sit; a tail points back. With none of these, a figure
// faces +z where y is up, as in glTF, and -y where z is up, as in Blender.
static vec3s biped_front(const ss_anatomy *found, vec3s spine) {
    const vec3s shin = ss_pair_middle(found->legs, 0.55F),
                ankle = ss_pair_middle(found->legs, 0.75F);
    const vec3s foot = v3_sub(ss_pair_middle(found->legs, 0.97F), ankle);
    vec3s hint = v3_reject(v3_unit(foot), v3_unit(v3_sub(ankle, shin)));
    const vec3s legs = v3_reject(mean_direction(found->legs), spine);
    if (v3_length(legs) > 0.5F) hint = v3_add(hint, legs);
    if (found->tail.path.count) hint = v3_sub(hint, direction_of(&found->tail));
    return v3_madd(hint, (vec3s){{0.01F, -1, 1}}, 0.1F);
}

static void put_left_first(ss_limb pair[2], vec3s spine, vec3s left) {
    if (v3_dot(across(pair, spine), left) >= 0) return;
    const ss_limb right = pair[0];
    pair[0] = pair[1];
    pair[1] = right;
}

static void find_frame(ss_anatomy *found, vec3s spine) {
    const vec3s arms = across(found->arms, spine), legs = across(found->legs, spine);
    vec3s left = v3_unit(v3_madd(arms, legs, v3_dot(arms, legs) < 0 ? -1 : 1));
    const vec3s belly = found->kind == SS_BIPED
                            ? biped_front(found, spine)
                            : v3_add(mean_direction(found->arms), mean_direction(found->legs));
    if (v3_dot(v3_cross(left, spine), belly) < 0) left = v3_scale(left, -1);
    found->left = left;
    found->up = found->kind == SS_BIPED ? spine : v3_cross(spine, left);
    found->forward = v3_cross(left, found->up);
    put_left_first(found->arms, spine, left);
    put_left_first(found->legs, spine, left);
}

void ss_find_anatomy(const ss_reeb *reeb, ss_anatomy *found) {
    const ss_branch *branches = reeb->branches;
    uint32_t pairs[2];
    vec3s side;
    if (!choose_pairs(reeb, pairs, &side)) return;
    const uint32_t arm = pairs[0], leg = pairs[1];
    const uint32_t hips = ss_common_branch(reeb, leg, twin_of(reeb, leg));
    const uint32_t one = ss_common_branch(reeb, hips, arm);
    const uint32_t other = ss_common_branch(reeb, hips, twin_of(reeb, arm));
    if (one == hips || other == hips) return;
    ss_find_path(reeb, 0, branches[one < other ? one : other].last, &found->front);
    ss_find_path(reeb, branches[one < other ? other : one].last, branches[hips].last,
                 &found->trunk);
    // Where the legs are one branch, its first contours are the trunk's.
    if (hips == leg) found->trunk.count = found->trunk.count * 2 / 5 + 1;
    found->trunk_radius = reeb->contours[found->trunk.contours[found->trunk.count / 2]].radius;
    trace_pair(reeb, arm, side, found->trunk_radius, found->arms);
    trace_pair(reeb, leg, side, found->trunk_radius, found->legs);
    const vec3s spine = v3_sub(ss_pair_middle(found->arms, 0), ss_pair_middle(found->legs, 0));
    if (v3_length(spine) < glm_max(found->trunk_radius, 1) || are_all_alike(reeb, found)) return;
    const float head_height = v3_distance(reeb->contours[0].center, ss_pair_middle(found->arms, 0));
    if (head_height < 1.25F * found->trunk_radius) return;
    if (is_flat(reeb, found->arms) && is_flat(reeb, found->legs)) return;
    find_tail(reeb, found);
    found->kind = is_biped(found, v3_unit(spine)) ? SS_BIPED : SS_QUADRUPED;
    find_frame(found, v3_unit(spine));
}
