// A biped's hips lie over its crotch, its ankles over its heels, and its shoulders at the top of
// its arms. Its toes, knees and elbows tell which way it faces.
#include "figure/joints.h"

// Shares of the whole leg and arm, from their roots: the knee, and the ankle's height over the
// sole; the elbow and the wrist.
static const float KNEE = 0.48F, ANKLE = 0.1F, ELBOW = 0.51F, WRIST = 0.75F;
// The usual arm, to its fingertips, in lengths of the trunk.
static const float ARM = 1.38F;

static vec3s at_height(const ss_fitting *fit, vec3s place, vec3s other) {
    return v3_madd(place, fit->up, v3_dot(v3_sub(other, place), fit->up));
}

// Up between the legs, until the solid there is as deep as they are.
static void place_hips(ss_fitting *fit) {
    const ss_curve *legs = &fit->curves[SS_LEFT_LEG];
    const float length = (ss_curve_length(legs) + ss_curve_length(legs + 1)) / 2 + 0.1F;
    const float girth = (ss_curve_at(legs, 0.3F).radius + ss_curve_at(legs + 1, 0.3F).radius) / 2;
    vec3s middle = {0};
    float half = girth;
    for (int step = (int)(0.5F * length); (float)step > -0.3F * length; step--) {
        const float share = (float)step / length;
        const ss_knot one = ss_curve_at(legs, share), other = ss_curve_at(legs + 1, share);
        middle =
            v3_madd(glms_vec3_center(one.place, other.place), fit->up, glm_max((float)-step, 0));
        if (ss_depth_at(fit->solid, middle) + 0.4F >
                0.93F * glm_min((one.radius + other.radius) / 2, 1.15F * girth) &&
            share < 0.4F)
            break;
        if (share > 0.1F) half = fabsf(v3_dot(v3_sub(one.place, other.place), fit->left)) / 2;
    }
    middle = v3_madd(middle, fit->up, 0.25F * girth);
    if (fit->marks->is_set[SS_GROIN_MARK]) {
        // A mark deep inside is between the hips. One on the surface is at the crotch, which
        // clothes may lower.
        const vec3s groin = fit->marks->places[SS_GROIN_MARK];
        const float least = glm_max(0.8F * girth - glm_max(ss_depth_at(fit->solid, groin), 0), 0);
        const float found = v3_dot(v3_sub(middle, groin), fit->up);
        middle =
            v3_madd(at_height(fit, middle, groin), fit->up, glm_clamp(found, least, 2 * least));
    }
    middle = ss_centered(fit->solid, middle, fit->up, 0.4F * girth);
    for (int side = 0; side < 2; side++) {
        const vec3s way = v3_scale(fit->left, side ? -1 : 1);
        const float aside =
            glm_min(glm_max(0.9F * half, 0.8F * girth),
                    glm_max(ss_room_along(fit->solid, middle, way) - 0.7F * girth, 1));
        fit->limbs[SS_LEFT_LEG + side][0] =
            ss_marked_or(fit, 3 * (SS_LEFT_LEG + side), v3_madd(middle, way, aside));
    }
}

// The knot near the usual share from `root` to `end` from which two straight bones follow the curve
// best.
static vec3s find_bend(const ss_curve *curve, vec3s root, vec3s end, float usual) {
    const float length = v3_distance(root, end) + 1;
    vec3s best = glms_vec3_lerp(root, end, usual);
    float least = INFINITY;
    for (const ss_knot *own = curve->knots; own < curve->knots + curve->count; own++) {
        const float upper = v3_distance(root, own->place), lower = v3_distance(own->place, end);
        const float off = upper / (upper + lower + 0.1F) - usual;
        if (fabsf(off) > 0.15F) continue;
        // The further it is out of line, the longer the two bones are.
        const float score = 2 * off * off - (upper + lower) / length;
        if (score < least) least = score, best = own->place;
    }
    return best;
}

// The mean offset of the foot's surface from the shin's line.
static vec3s toes_of(const ss_fitting *fit, int limb, vec3s down, float length) {
    const vec3s ankle = fit->limbs[limb][2], other = fit->limbs[limb ^ 1][2];
    vec3s sum = {0};
    float count = 1;
    for (size_t i = 0; i < fit->solid->cloud.count; i += 4) {
        const vec3s place = fit->solid->places[i], offset = v3_sub(place, ankle);
        if (fit->solid->is_seen[i] && v3_dot(offset, down) > 0 &&
            v3_length(offset) < 0.35F * length && v3_length2(offset) < v3_distance2(place, other))
            sum = v3_add(sum, v3_reject(offset, down)), count++;
    }
    return v3_scale(sum, 1 / count);
}

static void place_legs(ss_fitting *fit) {
    vec3s downs[2];
    float lengths[2];
    for (int side = 0; side < 2; side++) {
        const ss_curve *curve = &fit->curves[SS_LEFT_LEG + side];
        vec3s *leg = fit->limbs[SS_LEFT_LEG + side];
        const ss_knot low = ss_curve_at(curve, 0.68F);
        downs[side] = ss_curve_way(curve, 0.48F, 0.7F);
        // Down the middle of the shin, to the heel.
        vec3s heel = low.place;
        for (int step = 0; (float)step < ss_curve_length(curve) / 2 &&
                           ss_depth_at(fit->solid, v3_add(heel, downs[side])) > 0.3F;
             step++) {
            const bool is_shin =
                ss_room_along(fit->solid, heel, downs[side]) > 0.2F * ss_curve_length(curve);
            heel = ss_centered(fit->solid, v3_add(heel, downs[side]), downs[side],
                               is_shin ? 0.25F : 0);
        }
        lengths[side] = v3_distance(leg[0], ss_curve_at(curve, 0.45F).place) +
                        v3_distance(ss_curve_at(curve, 0.45F).place, heel);
        leg[2] = v3_madd(heel, downs[side], -glm_max(ANKLE * lengths[side], 0.8F * low.radius));
        leg[2] = ss_marked_or(fit, 3 * (SS_LEFT_LEG + side) + 2, leg[2]);
        leg[1] =
            ss_marked_or(fit, 3 * (SS_LEFT_LEG + side) + 1, find_bend(curve, leg[0], leg[2], KNEE));
        leg[3] = heel;
    }
    const vec3s forward = v3_cross(fit->left, fit->up);
    for (int side = 0; side < 2; side++) {
        vec3s *leg = fit->limbs[SS_LEFT_LEG + side];
        const vec3s toes = toes_of(fit, SS_LEFT_LEG + side, downs[side], lengths[side]);
        const vec3s knee = v3_sub(leg[1], v3_on_segment(leg[1], leg[0], leg[2]));
        fit->facing += glm_clamp(v3_dot(toes, forward) / (0.015F * lengths[side]), -3, 3) +
                       glm_clamp(v3_dot(knee, forward) / (0.05F * lengths[side]), -1.5F, 1.5F);
        if (v3_length(toes) < 0.015F * lengths[side]) continue;
        const vec3s sole = glms_vec3_lerp(leg[2], leg[3], 0.7F), way = v3_unit(toes);
        leg[3] = v3_madd(sole, way,
                         glm_max(0.85F * ss_room_along(fit->solid, sole, way), v3_length(toes)));
    }
}

// Along the upper arm, until it ends or has come to the chest.
static vec3s find_shoulder(const ss_fitting *fit, int limb, vec3s chest, float width) {
    const ss_curve *curve = &fit->curves[limb];
    const ss_knot low = ss_curve_at(curve, 0.3F);
    const vec3s way = ss_curve_way(curve, 0.34F, 0.08F),
                outward = v3_scale(fit->left, limb % 2 ? -1 : 1);
    vec3s place = low.place;
    const float lowered = glm_max(v3_dot(way, fit->up), 0), room = 1.15F * low.radius + 0.5F;
    for (int step = 0; (float)step < ss_curve_length(curve); step++) {
        const bool is_in =
            v3_dot(v3_sub(place, chest), outward) < width * (1 - 0.25F * lowered * lowered);
        // A lowered arm comes in on the chest from below, and goes on straight up.
        const bool is_stopped = is_in || ss_room_along(fit->solid, place, way) < room;
        if (is_stopped && (lowered < 0.85F || ss_room_along(fit->solid, place, fit->up) < room + 1))
            break;
        if (lowered > 0.5F && v3_dot(v3_sub(fit->trunk[4], place), fit->up) < 1.3F * low.radius)
            break;
        place = v3_add(place, is_stopped ? fit->up : way);
    }
    return place;
}

static void place_arms(ss_fitting *fit, vec3s hips) {
    const ss_knot top = ss_curve_at(&fit->curves[SS_NECK_CHAIN], 0);
    const float trunk = 0.85F * v3_distance(hips, fit->trunk[4]);
    const vec3s axis = v3_on_segment(top.place, hips, fit->trunk[4]);
    const float width = glm_clamp(1.3F * top.radius, 0.29F * trunk, 0.5F * trunk);
    vec3s shoulders[2];
    float lengths[2];
    for (int side = 0; side < 2; side++)
        shoulders[side] = find_shoulder(fit, side, axis, width);
    const vec3s level = glms_vec3_center(shoulders[0], shoulders[1]);
    const float outs[] = {v3_dot(v3_sub(shoulders[0], axis), fit->left),
                          v3_dot(v3_sub(axis, shoulders[1]), fit->left)};
    ss_curve *arms = fit->curves;
    for (int side = 0; side < 2; side++) {
        // An arm that lies against the chest is easily followed too far into it.
        const float more = 0.7F * glm_clamp(outs[!side] - outs[side], 0, 0.3F * width);
        const vec3s evened =
            v3_madd(glms_vec3_lerp(shoulders[side], at_height(fit, shoulders[side], level), 0.7F),
                    fit->left, side ? -more : more);
        const vec3s root = ss_marked_or(
            fit, 3 * side, ss_depth_at(fit->solid, evened) > 1 ? evened : shoulders[side]);
        const ss_curve whole = arms[side];
        arms[side] = (ss_curve){0};
        ss_extend_curve(&arms[side], fit->limbs[side][0] = root, whole.knots[0].radius);
        for (const ss_knot *own = whole.knots; own < whole.knots + whole.count; own++)
            if (own->along >= 0.3F * ss_curve_length(&whole))
                ss_extend_curve(&arms[side], own->place, own->radius);
        lengths[side] = ss_curve_length(&arms[side]) + 1;
    }
    // One may hold something, or be lost against the hip.
    const float shorter = glm_min(lengths[0], lengths[1]), longer = glm_max(lengths[0], lengths[1]);
    const float length = glm_clamp(ARM * trunk, shorter, longer);
    for (int side = 0; side < 2; side++) {
        vec3s *arm = fit->limbs[side];
        const float share = glm_min(length / lengths[side], 1.15F);
        arm[2] = ss_marked_or(fit, 3 * side + 2, ss_curve_at(&arms[side], WRIST * share).place);
        arm[1] = ss_marked_or(fit, 3 * side + 1, find_bend(&arms[side], arm[0], arm[2], ELBOW));
        arm[3] = ss_curve_at(&arms[side], share).place;
        const vec3s onward = v3_unit(v3_sub(arm[2], arm[1]));
        if (v3_dot(v3_sub(arm[3], arm[2]), onward) < 0.1F * length)
            arm[3] = v3_madd(arm[2], onward, 0.2F * length);
        const vec3s bend = v3_sub(v3_on_segment(arm[1], arm[0], arm[2]), arm[1]);
        fit->facing +=
            glm_clamp(v3_dot(bend, v3_cross(fit->left, fit->up)) / (0.08F * length), -1, 1);
    }
}

static void find_left(ss_fitting *fit, vec3s across) {
    fit->left = v3_unit_or(v3_reject(across, fit->up), v3_tangent(fit->up));
}

void ss_fit_biped(ss_fitting *fit) {
    const ss_curve *curves = fit->curves;
    vec3s across = v3_sub(ss_curve_at(curves, 0.1F).place, ss_curve_at(curves + 1, 0.1F).place);
    find_left(fit, across);
    place_hips(fit);
    const vec3s hips = glms_vec3_center(fit->limbs[SS_LEFT_LEG][0], fit->limbs[SS_RIGHT_LEG][0]);
    place_arms(fit, hips);
    find_left(fit, v3_sub(fit->limbs[SS_LEFT_ARM][0], fit->limbs[SS_RIGHT_ARM][0]));
    place_hips(fit);
    place_legs(fit);
    const vec3s forward = v3_cross(fit->left, fit->up);
    if (ss_has_chain(fit->figure, SS_TAIL_CHAIN))
        fit->facing -= 2 * v3_dot(ss_curve_way(&curves[SS_TAIL_CHAIN], 0, 0.6F), forward);

    const vec3s shoulders =
        glms_vec3_center(fit->limbs[SS_LEFT_ARM][0], fit->limbs[SS_RIGHT_ARM][0]);
    const vec3s spine = v3_unit_or(v3_sub(shoulders, hips), fit->up);
    static const float SHARES[] = {0.04F, 0.3F, 0.6F};
    for (int k = 0; k < 3; k++)
        fit->trunk[k] =
            ss_centered(fit->solid, glms_vec3_lerp(hips, shoulders, SHARES[k]), spine, 1.5F);
    fit->trunk[3] = glms_vec3_lerp(shoulders, fit->trunk[4], 0.45F);
}
