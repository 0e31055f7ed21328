// A quadruped's legs go on up to the height of its spine, and bend at their usual shares.
#include "figure/joints.h"

// From the root to the sole: the elbow and wrist, and the knee and hock.
static const float SHARES[2][2] = {{0.45F, 0.8F}, {0.3F, 0.6F}};
// As shares of the leg, how far a shoulder and a knee lie ahead of its middle.
static const float AHEAD = 0.1F;

static void fit_leg(ss_fitting *fit, int limb, vec3s girdle) {
    const ss_curve *whole = &fit->curves[limb];
    const float radius = ss_depth_at(fit->solid, girdle), girth = ss_curve_at(whole, 0.55F).radius;
    // Up from where it leaves the trunk, and no further out than its own middle.
    const ss_knot *free = whole->knots;
    while (free->along < 0.55F * ss_curve_length(whole) &&
           free->radius > glm_max(0.5F * radius, 1.3F * girth))
        free++;
    const vec3s offset = v3_sub(free->place, girdle), forward = v3_cross(fit->left, fit->up);
    const float aside =
        glm_clamp(v3_dot(offset, fit->left) * (limb % 2 ? -1.F : 1), 0.35F * radius, 0.8F * radius);
    vec3s root =
        v3_madd(v3_madd(girdle, fit->left, limb % 2 ? -aside : aside), fit->up, -0.1F * radius);
    root = v3_madd(root, forward, 0.4F * v3_dot(offset, forward));
    root = ss_marked_or(fit, 3 * limb,
                        ss_depth_at(fit->solid, root) > 1 ? root : whole->knots[0].place);

    ss_curve leg = {0};
    ss_extend_curve(&leg, root, free->radius);
    for (const ss_knot *own = free; own < whole->knots + whole->count; own++)
        if (v3_dot(v3_sub(own->place, root), fit->up) < 0 ||
            own->along > ss_curve_length(whole) / 2)
            ss_extend_curve(&leg, own->place, own->radius);
    fit->limbs[limb][0] = root;
    for (int k = 1; k < 3; k++) {
        const float share = ss_find_narrowing(&leg, SHARES[limb / 2][k - 1], 0.05F);
        fit->limbs[limb][k] = ss_curve_at(&leg, share).place;
    }
    vec3s *joint = &fit->limbs[limb][limb / 2];
    const vec3s ahead = v3_scale(forward, glm_signf(fit->facing));
    *joint = v3_madd(
        *joint, ahead,
        glm_min(AHEAD * ss_curve_length(&leg), 0.5F * ss_room_along(fit->solid, *joint, ahead)));
    for (int k = 0; k < 3; k++)
        fit->limbs[limb][k] = ss_marked_or(fit, 3 * limb + k, fit->limbs[limb][k]);
    fit->limbs[limb][3] = ss_curve_at(&leg, 1).place;
}

void ss_fit_quadruped(ss_fitting *fit) {
    const ss_balls *balls = fit->balls;
    vec3s girdles[] = {balls->centers[ss_chest_of(fit->figure)],
                       balls->centers[ss_pelvis_of(fit->figure)]};
    const vec3s spine = v3_unit_or(v3_sub(girdles[0], girdles[1]), v3_tangent(fit->up));
    vec3s across = {0};
    for (int limb = 0; limb < SS_LIMBS; limb++)
        across = v3_madd(across, ss_curve_at(&fit->curves[limb], 0.5F).place, limb % 2 ? -1 : 1);
    fit->left = v3_unit_or(v3_cross(fit->up, spine), v3_tangent(fit->up));
    fit->facing = v3_dot(fit->left, across) < 0 ? -INFINITY : INFINITY;
    if (fit->facing < 0) fit->left = glms_vec3_negate(fit->left);
    for (int pair = 0; pair < 2; pair++) {
        // Over its legs, in the middle of the trunk.
        const vec3s legs = glms_vec3_center(ss_curve_at(&fit->curves[(size_t)2 * pair], 0.4F).place,
                                            ss_curve_at(&fit->curves[2 * pair + 1], 0.4F).place);
        const vec3s level = v3_unit(v3_reject(spine, fit->up));
        const vec3s over =
            v3_madd(girdles[pair], level, 0.7F * v3_dot(v3_sub(legs, girdles[pair]), level));
        girdles[pair] =
            ss_centered(fit->solid, over, level, 0.6F * glm_max(ss_depth_at(fit->solid, over), 2));
        fit_leg(fit, 2 * pair, girdles[pair]);
        fit_leg(fit, 2 * pair + 1, girdles[pair]);
    }
    // A spine runs along the back.
    const vec3s back = v3_unit(v3_reject(fit->up, spine));
    for (int k = 0; k < 3; k++) {
        const vec3s place = glms_vec3_lerp(girdles[1], girdles[0], 0.34F * (float)k);
        const vec3s middle = ss_centered(fit->solid, place, spine, 4);
        fit->trunk[k] = v3_madd(middle, back, 0.4F * ss_room_along(fit->solid, middle, back));
    }
    const float reach = glm_min(0.6F * ss_depth_at(fit->solid, girdles[0]) /
                                    (v3_distance(girdles[0], fit->trunk[4]) + 1),
                                0.5F);
    fit->trunk[3] = ss_centered(
        fit->solid, glms_vec3_lerp(girdles[0], fit->trunk[4], glm_max(reach, 0.2F)), spine, 3);
}
