#include "autorig/figure.h"

#include <stdio.h>

// Shares of the size: how far a place may be from the surface, and from an extremity that it means.
static const float FAR = 0.15F, NEAR = 0.15F;
// A shape is no figure if it is odder than this, or if a limb explains less of it than that.
static const float TOO_ODD = 34, PHANTOM = 0.012F;
// Nor is it one if it fits as well another way round, as a starfish does, is this odd, and has that
// share in each of five limbs.
static const float TIE = 0.04F, SYMMETRIC = 18, ALIKE = 0.07F;
// Nor if this share of its surface is further legs, or that share is unexplained.
static const float MORE_LEGS = 0.07F, TOO_MUCH = 0.49F;

static bool is_seen(const void *solid, uint32_t sample) {
    return ((const ss_solid *)solid)->is_seen[sample];
}

static vec3s nearest_sample(const ss_solid *solid, vec3s place) {
    const uint32_t nearest = ss_nearest_sample(solid, place, INFINITY, is_seen, solid);
    return solid->places[nearest == SS_NONE ? 0 : nearest];
}

ss_status ss_sample_at(ss_job *job, const ss_solid *solid, vec3s place, const char *name,
                       vec3s *sample) {
    place = ss_to_solid(solid, place);
    *sample = nearest_sample(solid, place);
    if (v3_distance(*sample, place) < FAR * solid->size || ss_depth_at(solid, place) > 0)
        return SS_OK;
    return SS_FAIL(job, SS_BAD_INPUT, "%s is far from the model; give a place on its surface",
                   name);
}

static ss_status read_hints(ss_job *job, const ss_autorig_input *input, const ss_solid *solid,
                            ss_marks *marks, ss_hints *hints) {
    *hints = (ss_hints){.kind = input->kind, .has_floor = input->has_floor, .strictness = 1};
    hints->certainty = input->has_floor ? 30 : input->up ? 9 : 6;
    hints->ups[0] = ss_way_in_solid(solid, input->up ? *input->up : (vec3s){{0, 1, 0}});
    hints->ups[1] = input->up ? hints->ups[0] : ss_way_in_solid(solid, (vec3s){{0, 0, 1}});
    vec3s sample;
    for (int mark = 0; mark < SS_MARKS && input->marks; mark++) {
        marks->is_set[mark] = !isnan(input->marks[mark].x);
        if (!marks->is_set[mark]) continue;
        static const char *const OF_LIMBS[] = {"shoulder", "elbow", "wrist",
                                               "hip",      "knee",  "ankle"};
        static const char *const OTHERS[] = {"hips", "spine", "chest", "neck",
                                             "head", "chin",  "groin"};
        const bool is_limb = mark < SS_LIMB_MARKS;
        char name[80];
        (void)snprintf(name, sizeof name, "the mark of the %s%s",
                       !is_limb       ? ""
                       : mark / 3 % 2 ? "right "
                                      : "left ",
                       is_limb ? OF_LIMBS[mark / 6 * 3 + mark % 3] : OTHERS[mark - SS_LIMB_MARKS]);
        SS_TRY(ss_sample_at(job, solid, input->marks[mark], name, &sample));
        marks->places[mark] = ss_to_solid(solid, input->marks[mark]);
    }
    if (input->head) {
        SS_TRY(ss_sample_at(job, solid, *input->head, "head",
                            &hints->marks[SS_NECK_CHAIN][SS_CHAIN_END]));
        hints->is_marked[SS_NECK_CHAIN][SS_CHAIN_END] = true;
    }
    ss_hint_marks(marks, hints);
    return SS_OK;
}

// The share of the surface that is unexplained, or taken for a tail, in tubes that stand on the
// floor.
static float further_legs(const ss_balls *balls, const ss_stick_figure *figure) {
    ss_cover known, found = {0};
    ss_cover_without(balls, figure, SS_TAIL_CHAIN, &known);
    const uint16_t *leg = figure->knots[SS_LEFT_LEG];
    const float floor = v3_dot(balls->centers[leg[SS_CHAIN_TIP]], figure->up);
    const float length = v3_dot(balls->centers[leg[SS_CHAIN_ROOT]], figure->up) - floor;
    for (size_t foot = 0; foot < balls->count; foot++) {
        if (v3_dot(balls->centers[foot], figure->up) > floor + 0.12F * length) continue;
        for (size_t top = 0; top < balls->count; top++) {
            const ss_bond *bond = ss_bond_of(balls, foot, top);
            if (balls->exposures[top] > 0.6F && bond->length < length &&
                v3_dot(v3_sub(balls->centers[top], balls->centers[foot]), figure->up) >
                    0.9F * bond->length)
                ss_add_cover(&found, &balls->covers[bond->cover]);
        }
    }
    return ss_cover_gain(&found, &known);
}

// A biped's tail leaves it backward. One that leaves it sideways is a further limb.
static bool has_further_arm(const ss_balls *balls, const ss_stick_figure *figure) {
    const vec3s *at = balls->centers;
    const vec3s across = v3_sub(at[figure->knots[SS_LEFT_ARM][SS_CHAIN_ROOT]],
                                at[figure->knots[SS_RIGHT_ARM][SS_CHAIN_ROOT]]);
    const vec3s way =
        v3_sub(at[figure->knots[SS_TAIL_CHAIN][SS_CHAIN_MIDDLE]], at[ss_pelvis_of(figure)]);
    return fabsf(v3_dot(v3_unit(way), v3_unit(across))) > 0.75F;
}

static bool is_figure(const ss_balls *balls, const ss_stick_figure *figure,
                      const ss_doubts *doubts) {
    return doubts->oddness < TOO_ODD && doubts->faintest > PHANTOM &&
           doubts->unexplained < TOO_MUCH &&
           !(doubts->lead < TIE && doubts->rival == figure->kind && figure->kind == SS_BIPED &&
             doubts->oddness > SYMMETRIC && doubts->faintest > ALIKE) &&
           (figure->kind == SS_BIPED ? !has_further_arm(balls, figure)
                                     : further_legs(balls, figure) < MORE_LEGS);
}

static void list_ends(const ss_solid *solid, const ss_skeleton *skeleton, ss_autorig *rig) {
    rig->extremity_count = 0;
    for (const ss_bone *bone = skeleton->bones; bone < skeleton->bones + skeleton->count; bone++)
        if (bone->part == SS_HAND || bone->part == SS_FOOT ||
            (bone->part == SS_TAIL && bone == skeleton->bones + skeleton->count - 1))
            rig->extremities[rig->extremity_count++] = ss_from_solid(solid, bone->tip);
}

// A tail comes off. Without one of its limbs it is no figure, unless that is added again.
static void remove_ends(const ss_autorig_input *input, const ss_solid *solid, ss_skeleton *skeleton,
                        ss_autorig *rig) {
    const float near = NEAR * solid->size * (float)solid->voxel_size;
    for (size_t number = 0; number < input->removed_count && skeleton->count; number++) {
        const vec3s *place = &input->removed[number];
        size_t end = 0;
        for (size_t k = 1; k < rig->extremity_count; k++)
            if (v3_distance(rig->extremities[k], *place) <
                v3_distance(rig->extremities[end], *place))
                end = k;
        bool is_added = false;
        for (size_t k = 0; k < input->added_count; k++)
            is_added |= v3_distance(input->added[k], rig->extremities[end]) < near;
        if (is_added || v3_distance(rig->extremities[end], *place) > near) continue;
        while (skeleton->count &&
               (end < SS_LIMBS || skeleton->bones[skeleton->count - 1].part == SS_TAIL))
            skeleton->count--;
        rig->extremity_count = SS_LIMBS;
    }
}

static void write_marks(const ss_solid *solid, const ss_skeleton *skeleton, ss_autorig *rig) {
    const ss_bone *head = &skeleton->bones[SS_HEAD - SS_HIPS], *limbs = head + 1;
    for (int mark = 0; mark < SS_CHIN_MARK; mark++)
        rig->marks[mark] =
            mark < SS_LIMB_MARKS ? limbs[mark].joint : skeleton->bones[mark - SS_HIPS_MARK].joint;
    const vec3s under =
        v3_madd(head->joint, skeleton->up, -0.3F * glm_max(ss_depth_at(solid, head->joint), 0));
    const vec3s face = glms_vec3_lerp(head->joint, head->tip, 0.3F);
    rig->marks[SS_CHIN_MARK] =
        v3_madd(under, skeleton->forward, 0.8F * ss_room_along(solid, face, skeleton->forward));
    rig->marks[SS_GROIN_MARK] = glms_vec3_center(limbs[(size_t)3 * SS_LEFT_LEG].joint,
                                                 limbs[(size_t)3 * SS_RIGHT_LEG].joint);
    for (int mark = 0; mark < SS_MARKS; mark++)
        rig->marks[mark] = ss_from_solid(solid, rig->marks[mark]);
}

ss_status ss_rig_figure(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                        const ss_solid *solid, ss_skeleton *skeleton, ss_autorig *rig) {
    SS_SCRATCH(scratch);
    ss_marks marks = {0};
    ss_hints hints;
    ss_balls *balls;
    ss_stick_figure best, rival;
    SS_TRY(read_hints(job, input, solid, &marks, &hints));
    SS_ALLOC(scratch, balls, 1);
    SS_TRY(ss_pack_balls(job, scratch, solid, balls));
    SS_TRY(ss_search_figures(job, balls, &hints, &best, &rival));
    const ss_verdict verdict = ss_judge_figure(balls, &hints, &best);
    ss_doubts *doubts = &rig->doubts;
    *doubts = (ss_doubts){
        verdict.oddness, 1 - verdict.explained, 1, rival.cost - best.cost, rival.kind, 0, 0};
    for (int region = 1; region < SS_ODD_REGIONS; region++)
        if (verdict.oddities[region] > verdict.oddities[doubts->oddest]) doubts->oddest = region;
    bool is_whole = true, is_asked_for = input->kind != SS_ANY_KIND;
    for (int chain = 0; chain < SS_TAIL_CHAIN; chain++)
        doubts->faintest = glm_min(doubts->faintest, verdict.shares[chain]),
        is_whole &= ss_has_chain(&best, chain);
    for (int mark = 0; mark < SS_MARKS; mark++)
        is_asked_for |= marks.is_set[mark];
    if (is_asked_for && !is_whole)
        return SS_FAIL(job, SS_BAD_INPUT,
                       "the model has no room for a head and four limbs; mark them, or rig it as a "
                       "plain shape");
    if (!is_whole || !(is_asked_for || is_figure(balls, &best, doubts))) return SS_OK;

    SS_TRY(ss_place_joints(balls, &hints, &marks, &best, skeleton, &doubts->facing));
    SS_ALLOC(arena, rig->extremities, SS_CHAINS + input->added_count);
    SS_ALLOC(arena, rig->marks, SS_MARKS);
    list_ends(solid, skeleton, rig);
    write_marks(solid, skeleton, rig);
    const vec3s crown =
        input->head ? ss_to_solid(solid, *input->head) : skeleton->bones[SS_HEAD - SS_HIPS].tip;
    rig->head = ss_from_solid(solid, nearest_sample(solid, crown));
    for (size_t k = 0; k < input->removed_count; k++) {
        bool is_near = false;
        for (size_t end = 0; end < rig->extremity_count; end++)
            is_near |= v3_distance(rig->extremities[end], input->removed[k]) <
                       NEAR * solid->size * solid->voxel_size;
        // A horn or a wing has no bones to remove, but the trunk is no extremity at all.
        const vec3s place = ss_to_solid(solid, input->removed[k]);
        const float radius = balls->radii[ss_pelvis_of(&best)];
        if (!is_near &&
            (v3_distance(place, nearest_sample(solid, place)) > FAR * solid->size ||
             v3_distance(place, v3_on_segment(place, skeleton->bones[0].joint,
                                              skeleton->bones[SS_NECK - SS_HIPS].joint)) <
                 1.5F * radius))
            return SS_FAIL(job, SS_BAD_INPUT,
                           "remove[%zu] is near no extremity; give the place of one that was found",
                           k);
    }
    remove_ends(input, solid, skeleton, rig);
    return skeleton->count && input->added_count
               ? ss_add_extra_limbs(job, input, solid, skeleton, rig)
               : SS_OK;
}
