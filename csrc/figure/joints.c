// What bipeds and quadrupeds share: curves along the limbs, the head, the tail, and the hierarchy.
#include "figure/joints.h"

enum { SNOUT_WAYS = 300 };
// A cosine. A figure that stands this nearly along one of its file's axes stands along that.
static const float UPRIGHT = 0.97F;

void ss_hint_marks(const ss_marks *marks, ss_hints *hints) {
    static const struct {
        int mark, chain, knot;
    } OF_TRUNK[] = {{SS_HIPS_MARK, SS_TAIL_CHAIN, SS_CHAIN_ROOT},
                    {SS_GROIN_MARK, SS_TAIL_CHAIN, SS_CHAIN_ROOT},
                    {SS_HIPS_MARK + SS_HEAD - SS_HIPS, SS_NECK_CHAIN, SS_CHAIN_END},
                    {SS_CHIN_MARK, SS_NECK_CHAIN, SS_CHAIN_END}};
    for (int k = 0; k < SS_LIMB_MARKS + 4; k++) {
        const bool is_limb = k < SS_LIMB_MARKS;
        const int mark = is_limb ? k : OF_TRUNK[k - SS_LIMB_MARKS].mark;
        const int chain = is_limb ? k / 3 : OF_TRUNK[k - SS_LIMB_MARKS].chain,
                  knot = is_limb ? k % 3 : OF_TRUNK[k - SS_LIMB_MARKS].knot;
        if (marks->is_set[mark])
            hints->is_marked[chain][knot] = true, hints->marks[chain][knot] = marks->places[mark];
    }
}

vec3s ss_marked_or(const ss_fitting *fit, int mark, vec3s usual) {
    if (!fit->marks->is_set[mark]) return usual;
    const vec3s place = fit->marks->places[mark];
    if (ss_depth_at(fit->solid, place) > glm_min(1.3F, 0.5F * ss_depth_at(fit->solid, usual)))
        return place;
    const size_t ball = mark < SS_LIMB_MARKS ? fit->figure->knots[mark / 3][mark % 3]
                                             : ss_ball_near(fit->balls, place, 1);
    const vec3s along = mark < SS_LIMB_MARKS
                            ? ss_curve_way(&fit->curves[mark / 3], 0.4F * (float)(mark % 3) - 0.1F,
                                           0.4F * (float)(mark % 3) + 0.1F)
                            : v3_unit(v3_sub(fit->trunk[4], fit->trunk[0]));
    return v3_add(place, v3_reject(v3_sub(fit->balls->centers[ball], place), along));
}

// Through the chain's knots, and then through the middle of the solid, as far as that is no thicker
// than the chain.
static void trace_chain(ss_fitting *fit, int chain) {
    const uint16_t *knots = fit->figure->knots[chain];
    const size_t last =
        chain == SS_NECK_CHAIN ? (size_t)ss_skull_knot(fit->balls, fit->figure) : SS_CHAIN_TIP;
    ss_curve *curve = &fit->curves[chain];
    for (size_t k = 0; k <= last; k++)
        if (!k || knots[k] != knots[k - 1])
            ss_extend_curve(curve, fit->balls->centers[knots[k]], fit->balls->radii[knots[k]]);
    const float length = ss_curve_length(curve) + 0.1F,
                girth = fit->balls->radii[knots[SS_CHAIN_MIDDLE]];
    const int steps = (int)glm_min(length / 1.5F, SS_CURVE_ROOM / 2.F) + 2;
    ss_knot centered[SS_CURVE_ROOM];
    for (int step = 0; step <= steps; step++) {
        const float share = (float)step / (float)steps, around = (girth + 1) / length;
        const ss_knot own = ss_curve_at(curve, share);
        const float radius =
            chain == SS_NECK_CHAIN ? own.radius : glm_min(own.radius, 1.4F * girth);
        const vec3s place =
            ss_centered(fit->solid, own.place, ss_curve_way(curve, share - around, share + around),
                        0.7F * radius + 0.5F);
        centered[step].place = ss_depth_at(fit->solid, place) < 1.35F * radius ? place : own.place;
    }
    *curve = (ss_curve){0};
    for (int step = 0; step <= steps; step++) {
        const int reach = (int)glm_min(2, glm_min((float)step, (float)(steps - step)));
        vec3s place = {0};
        for (int other = step - reach; other <= step + reach; other++)
            place = v3_madd(place, centered[other].place, 1 / (float)(2 * reach + 1));
        ss_extend_curve(curve, place, glm_max(ss_depth_at(fit->solid, place), 0) + 0.4F);
    }
}

// Follows the middle of a thin part on to its end, and not into another that it lies on.
static void extend_to_tip(const ss_solid *solid, ss_curve *curve, float most) {
    const float limit = ss_curve_length(curve) + most;
    float thinnest = curve->knots[curve->count - 1].radius;
    while (curve->count < SS_CURVE_ROOM && ss_curve_length(curve) < limit) {
        const ss_knot last = curve->knots[curve->count - 1];
        const vec3s way = ss_curve_way(curve, 1 - (2 * last.radius + 3) / (last.along + 0.1F), 1);
        const vec3s place = ss_centered(solid, v3_add(last.place, way), way, 0.5F);
        const float depth = ss_depth_at(solid, place);
        if (depth < 0.3F || depth > 1.2F * thinnest + 0.3F) break;
        thinnest = glm_min(thinnest, depth + 0.4F);
        ss_extend_curve(curve, place, depth + 0.4F);
    }
}

// The head turns where the neck is narrowest, near the skull.
static void place_head(ss_fitting *fit) {
    const ss_curve *neck = &fit->curves[SS_NECK_CHAIN];
    const ss_knot skull = ss_curve_at(neck, 1);
    const ss_knot *nape = neck->knots;
    float least = INFINITY;
    for (const ss_knot *own = neck->knots; own < neck->knots + neck->count; own++) {
        const float score =
            own->radius + 0.3F * fabsf(skull.along - own->along - 1.05F * skull.radius);
        if (score < least) least = score, nape = own;
    }
    const bool is_biped = fit->figure->kind == SS_BIPED;
    fit->trunk[4] = ss_curve_at(neck, (nape->along + (is_biped ? 0.15F : 0.4F) * nape->radius) /
                                          (skull.along + 0.1F))
                        .place;
    if (fit->marks->is_set[SS_CHIN_MARK] && is_biped)
        fit->trunk[4] = ss_centered(
            fit->solid,
            v3_madd(fit->trunk[4], fit->up,
                    v3_dot(v3_sub(fit->marks->places[SS_CHIN_MARK], fit->trunk[4]), fit->up) +
                        0.3F * nape->radius),
            fit->up, 2);
    const vec3s way = v3_unit_or(v3_sub(skull.place, fit->trunk[4]), fit->up);
    if (is_biped && v3_dot(way, fit->up) > 0.6F) {
        const vec3s middle =
            v3_madd(fit->trunk[4], fit->up, v3_dot(v3_sub(skull.place, fit->trunk[4]), fit->up));
        fit->trunk[5] =
            v3_madd(middle, fit->up,
                    glm_clamp(ss_room_along(fit->solid, middle, fit->up), 1, 2 * skull.radius + 1));
        return;
    }
    // To the snout.
    const vec3s spine = v3_unit(v3_sub(neck->knots[0].place, fit->trunk[0]));
    const vec3s ahead =
        v3_unit_or(v3_add(v3_reject(spine, fit->up), v3_scale(v3_reject(way, fit->up), 0.5F)), way);
    float best = 0;
    fit->trunk[5] = v3_add(skull.place, way);
    for (int k = 0; k < SNOUT_WAYS; k++) {
        const vec3s own = v3_on_spiral(k, SNOUT_WAYS);
        const float room = glm_min(ss_room_along(fit->solid, skull.place, own), 3 * skull.radius);
        if (room * v3_dot(own, ahead) > best)
            best = room * v3_dot(own, ahead), fit->trunk[5] = v3_madd(skull.place, own, room);
    }
}

static vec3s way_up(const ss_fitting *fit, const ss_hints *hints) {
    vec3s up = fit->figure->up;
    if (hints->has_floor && v3_dot(up, hints->ups[0]) > 0.8F) return hints->ups[0];
    if (fit->figure->kind == SS_BIPED) {
        const vec3s feet = glms_vec3_center(ss_curve_at(&fit->curves[SS_LEFT_LEG], 0.8F).place,
                                            ss_curve_at(&fit->curves[SS_RIGHT_LEG], 0.8F).place);
        up = v3_unit_or(v3_sub(fit->balls->centers[ss_chest_of(fit->figure)], feet), up);
    }
    vec3s own = ss_way_in_source(fit->solid, up);
    for (int axis = 0; axis < 3; axis++) {
        vec3s along = {0};
        along.raw[axis] = glm_signf(own.raw[axis]);
        if (v3_dot(own, along) > UPRIGHT && fit->solid->side_normals)
            return ss_way_in_solid(fit->solid, along);
    }
    return up;
}

// With nothing to go by, a figure faces +z if it stands along y, and -y if it stands along z.
static float usual_facing(const ss_fitting *fit) {
    const vec3s up = ss_way_in_source(fit->solid, fit->up);
    const vec3s forward = ss_way_in_source(fit->solid, v3_cross(fit->left, fit->up));
    return fabsf(up.y) > fabsf(up.z) ? forward.z * glm_signf(up.y) : -forward.y;
}

static void add_tail(const ss_fitting *fit, ss_skeleton *skeleton) {
    const ss_curve *whole = &fit->curves[SS_TAIL_CHAIN];
    ss_curve tail = {0};
    for (const ss_knot *own = whole->knots; own < whole->knots + whole->count; own++)
        if (own->along > glm_min(0.7F * whole->knots[0].radius, 0.4F * ss_curve_length(whole)))
            ss_extend_curve(&tail, own->place, own->radius);
    if (tail.count > 1) ss_add_even_chain(skeleton, &tail, fit->solid->size, 0, SS_TAIL);
}

ss_status ss_place_joints(const ss_balls *balls, const ss_hints *hints, const ss_marks *marks,
                          const ss_stick_figure *figure, ss_skeleton *skeleton, float *sureness) {
    SS_SCRATCH(scratch);
    ss_fitting *fit;
    SS_ALLOC(scratch, fit, 1);
    fit->balls = balls, fit->solid = balls->solid, fit->figure = figure, fit->marks = marks;
    for (int chain = 0; chain < SS_CHAINS; chain++) {
        trace_chain(fit, chain);
        const float length = ss_curve_length(&fit->curves[chain]);
        if (chain != SS_NECK_CHAIN && ss_has_chain(figure, chain))
            extend_to_tip(fit->solid, &fit->curves[chain],
                          chain == SS_TAIL_CHAIN ? 2 * length : 0.15F * length + 2);
    }
    fit->up = way_up(fit, hints);
    fit->trunk[0] = balls->centers[ss_pelvis_of(figure)];
    place_head(fit);
    (figure->kind == SS_BIPED ? ss_fit_biped : ss_fit_quadruped)(fit);
    for (int k = 0; k < 5; k++)
        fit->trunk[k] = ss_marked_or(fit, SS_HIPS_MARK + k, fit->trunk[k]);

    bool has_sides = false;
    for (int mark = 0; mark < SS_LIMB_MARKS; mark++)
        has_sides |= marks->is_set[mark];
    fit->facing += 0.3F * usual_facing(fit);
    *sureness = has_sides ? fit->facing : fabsf(fit->facing);
    const int swap = !has_sides && fit->facing < 0;
    skeleton->kind = figure->kind, skeleton->up = fit->up;
    skeleton->left = v3_scale(fit->left, swap ? -1 : 1);
    skeleton->forward = v3_cross(skeleton->left, fit->up);
    ss_add_chain(skeleton, fit->trunk, 5, SS_NONE, SS_HIPS, 0);
    for (int limb = 0; limb < SS_LIMBS; limb++) {
        const bool is_arm = limb < SS_LEFT_LEG;
        ss_add_chain(skeleton, fit->limbs[limb ^ swap], 3, is_arm ? SS_CHEST - SS_HIPS : 0,
                     is_arm ? SS_UPPER_ARM : SS_THIGH, limb % 2 ? -1 : 1);
    }
    if (ss_has_chain(figure, SS_TAIL_CHAIN)) add_tail(fit, skeleton);
    return SS_OK;
}
