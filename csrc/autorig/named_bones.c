// Places the joints of a biped's or a quadruped's named bones, by anatomical proportions.
#include "autorig/anatomy.h"

// Where the middle and the last joint usually are along a limb, and how far they may stray.
static const float USUAL[2][2][2] = {
    {{0.38F, 0.74F}, {0.41F, 0.80F}}, // a biped's arm and leg
    {{0.45F, 0.80F}, {0.40F, 0.72F}}, // a quadruped's
};
static const float LEEWAY = 0.09F;
// Shares of the way to a quadruped's back: from the middle of its trunk, and from the top of a leg.
static const float LIFT = 0.5F, LEG_DEPTH = 0.55F;
// A biped's shoulders are this many of its trunk's radii from the spine, if that is between the
// other two depths, in radii of the limb.
static const float SHOULDERS = 1.15F, SHALLOWEST = 0.7F, DEEPEST = 2.5F;

// A shoulder or hip lies deeper than where its limb leaves the trunk. The contours there lean, so
// the limb's line is taken from those further out.
static ss_knot find_socket(const ss_bones *all, const ss_anatomy *found, const ss_limb *limb,
                           bool is_arm) {
    const ss_knot start = limb->curve.knots[0];
    const float step = glm_min(start.radius / (ss_curve_length(&limb->curve) + 1), 0.2F);
    ss_knot socket = ss_curve_at(&limb->curve, step);
    const vec3s inward =
        v3_unit(v3_sub(socket.place, ss_curve_at(&limb->curve, 2.5F * step).place));
    socket.place = v3_madd(socket.place, inward, v3_dot(v3_sub(start.place, socket.place), inward));
    if (found->kind == SS_QUADRUPED) {
        // Straight up from a leg that reaches forward there is no trunk.
        vec3s step_in = {0};
        for (int lean = 2; lean >= 0; lean--) {
            const vec3s way = v3_unit(v3_madd(inward, found->up, (float)lean / 2));
            const float depth = glm_min(LEG_DEPTH * ss_clearance(all->body, socket.place, way),
                                        1.3F * found->trunk_radius);
            if (depth > 1.3F * v3_length(step_in)) step_in = v3_scale(way, depth);
        }
        socket.place = v3_add(socket.place, step_in);
    } else {
        const vec3s aside =
            v3_reject(v3_sub(socket.place, ss_pair_middle(found->arms, 0)), found->up);
        const float beyond =
            (v3_length(aside) - SHOULDERS * found->trunk_radius) / (socket.radius + 0.1F);
        const float depth = is_arm ? glm_clamp(beyond, SHALLOWEST, DEEPEST) : SHALLOWEST;
        socket.place = v3_madd(socket.place, inward, depth * socket.radius);
    }
    socket.place = ss_bring_inside(all->body, socket.place, socket.radius);
    return socket;
}

static void add_limb(ss_bones *all, const ss_limb *limb, ss_knot knots[4], uint32_t parent,
                     ss_body_part part, int side) {
    const ss_reeb *reeb = all->reeb;
    // Fingers that fork beyond the wrist get bones of their own, the longest too.
    ss_path path = limb->path;
    const ss_branch *end = &reeb->branches[reeb->contours[path.contours[path.count - 1]].branch];
    const vec3s knuckle = reeb->contours[end->first].center;
    if (end != &reeb->branches[limb->branch] &&
        v3_along_segment(knuckle, knots[2].place, knots[3].place) > 0.25F) {
        knots[3].place = knuckle;
        while (path.count && path.contours[path.count - 1] >= end->first)
            path.count--;
    }
    ss_claim_path(all, &path, ss_add_chain(all, knots, 3, parent, part, side));
}

// Each joint is as far along one limb as along the other.
static void add_pair(ss_bones *all, const ss_limb limbs[2], const ss_knot sockets[2],
                     uint32_t parent, ss_body_part part) {
    const float *usual = USUAL[all->kind == SS_QUADRUPED][part == SS_THIGH];
    ss_curve curves[2] = {0};
    float middle = 0, last = 0;
    for (int k = 0; k < 2; k++) {
        ss_extend_curve(&curves[k], sockets[k].place, sockets[k].radius);
        ss_follow_path(&curves[k], all->reeb, &limbs[k].path);
        last += ss_find_narrowing(&curves[k], usual[1], LEEWAY) / 2;
    }
    for (int k = 0; k < 2; k++)
        middle += ss_find_narrowing(&curves[k], usual[0] * last / usual[1], LEEWAY) / 2;
    ss_bone *left = &all->bones[all->count];
    for (int k = 0; k < 2; k++) {
        ss_knot knots[] = {sockets[k], ss_curve_at(&curves[k], middle),
                           ss_curve_at(&curves[k], last), ss_curve_at(&curves[k], 1)};
        add_limb(all, &limbs[k], knots, parent, part, k ? -1 : 1);
    }
    for (uint32_t k = 0; k < 3 && limbs[0].branch == limbs[1].branch; k++)
        left[k].fused = left[3].chain + k;
}

// Through the centres of the contours that lie well between its ends. Those near a fork lean.
static void span(const ss_reeb *reeb, const ss_path *contours, ss_knot from, ss_knot to, float end,
                 ss_curve *curve) {
    ss_path path = {0};
    float reached = 0.25F;
    for (size_t k = contours->count; k-- > 0;) {
        const float along =
            v3_along_segment(reeb->contours[contours->contours[k]].center, from.place, to.place);
        if (along < reached || along > end) continue;
        path.contours[path.count++] = contours->contours[k];
        reached = along;
    }
    ss_extend_curve(curve, from.place, from.radius);
    ss_follow_path(curve, reeb, &path);
    ss_extend_curve(curve, to.place, to.radius);
}

// Where the curve from the chest to the source is narrowest, against the head beyond it.
static float find_nape(const ss_curve *curve) {
    enum { STEPS = 40 };
    float widest = 0, best = -INFINITY, nape = 0.5F;
    for (int step = STEPS; step > STEPS / 8; step--) {
        const float share = (float)step / STEPS, radius = ss_curve_at(curve, share).radius + 0.5F;
        widest = glm_max(widest, radius);
        const float score = logf(widest / radius) - glm_pow2(share - 0.4F);
        if (share < 0.8F && score > best) best = score, nape = share;
    }
    return nape;
}

// Through the middle of the head, wherever on it the source is.
static vec3s find_crown(const ss_bones *all, const ss_curve *curve, float nape) {
    const vec3s joint = ss_curve_at(curve, nape).place;
    vec3s sum = {0};
    for (size_t k = 1; k < curve->count; k++) {
        const ss_knot *knot = &curve->knots[k];
        if (knot->along > nape * ss_curve_length(curve))
            sum = v3_madd(sum, v3_sub(knot->place, joint),
                          glm_pow2(knot->radius) * (knot->along - knot[-1].along));
    }
    const vec3s direction = v3_unit(sum);
    const float room = ss_clearance(all->body, joint, direction);
    return room > 2 ? v3_madd(joint, direction, room) : ss_curve_at(curve, 1).place;
}

static uint32_t add_axis(ss_bones *all, const ss_anatomy *found, vec3s hips, vec3s shoulders) {
    const ss_reeb *reeb = all->reeb;
    if (found->kind == SS_QUADRUPED) {
        const vec3s middle = reeb->contours[found->trunk.contours[found->trunk.count / 2]].center;
        hips = v3_add(middle, v3_reject(v3_sub(hips, middle), found->up));
        shoulders = v3_add(middle, v3_reject(v3_sub(shoulders, middle), found->up));
        // Legs that reach forward would take the withers under the chin.
        const vec3s behind = reeb->contours[found->trunk.contours[found->trunk.count / 8]].center;
        shoulders = glms_vec3_lerp(shoulders, behind, 0.4F);
    }
    const ss_knot pelvis = {hips, found->trunk_radius, 0},
                  top = {shoulders, found->trunk_radius, 0};
    ss_curve back = {0}, front = {0};
    span(reeb, &found->trunk, pelvis, top, 0.75F, &back);
    span(reeb, &found->front, top, (ss_knot){reeb->contours[0].center, 0, 0}, 0.98F, &front);
    const float nape = find_nape(&front);
    ss_knot knots[] = {
        ss_curve_at(&back, 0.08F),         ss_curve_at(&back, 0.35F),
        ss_curve_at(&back, 0.65F),         ss_curve_at(&front, 0.4F * nape),
        ss_curve_at(&front, nape + 0.05F), {find_crown(all, &front, nape + 0.05F), 0, 0},
    };
    for (int k = 0; k < 4 && found->kind == SS_QUADRUPED; k++) {
        const vec3s place = ss_bring_inside(all->body, knots[k].place, knots[k].radius / 2);
        const float room = glm_min(ss_clearance(all->body, place, found->up), found->trunk_radius);
        knots[k].place = v3_madd(place, found->up, (k < 3 ? LIFT : 0.6F * LIFT) * room);
    }
    return ss_add_chain(all, knots, 5, SS_NONE, SS_HIPS, 0);
}

ss_status ss_add_named_bones(ss_arena *arena, ss_bones *all) {
    ss_anatomy *found;
    SS_ALLOC(arena, found, 1);
    ss_find_anatomy(all->reeb, found);
    if (found->kind == SS_PLAIN_SHAPE) return SS_OK;
    all->kind = found->kind;
    all->left = found->left;
    all->forward = found->forward;
    const ss_limb *limbs[] = {found->arms, found->arms + 1, found->legs, found->legs + 1,
                              &found->tail};
    ss_knot sockets[4];
    for (int k = 0; k < 4; k++)
        sockets[k] = find_socket(all, found, limbs[k], k < 2);
    const uint32_t hips = add_axis(all, found, glms_vec3_center(sockets[2].place, sockets[3].place),
                                   glms_vec3_center(sockets[0].place, sockets[1].place));
    add_pair(all, found->arms, sockets, hips + SS_CHEST - SS_HIPS, SS_UPPER_ARM);
    add_pair(all, found->legs, sockets + 2, hips, SS_THIGH);
    if (found->tail.path.count) ss_add_even_chain(all, &found->tail.path, hips, SS_TAIL);
    for (int k = 0; k < 5 && limbs[k]->path.count; k++) {
        ss_path path;
        ss_find_path(all->reeb, 0, limbs[k]->path.contours[0], &path);
        ss_claim_path(all, &path, hips);
    }
    return SS_OK;
}
