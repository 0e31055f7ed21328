#include "kinematics/retarget_steps.h"

static const vec3s LEFT = {{1, 0, 0}}, UP = {{0, 1, 0}}, DOWN = {{0, -1, 0}};
// A forearm takes this share of the hand's twist, so that neither of its ends is wrung. Past the
// angle, the share fades, so that a twist through half a turn makes no jump.
static const float TWIST_SHARE = 0.5F, FULL_TWIST = 0.75F * GLM_PIf;
// How much too high an ankle may be, and the lift below which flattening a foot gains little.
static const float ANKLE_SLACK = 0.004F, LEAST_LIFT = 0.04F;

float ss_sole_height(const ss_target *target, const ss_posture *posture, size_t foot) {
    const ss_sole_point *sole = target->soles + foot * SS_SOLE_POINTS;
    float lowest = INFINITY;
    for (int k = 0; k < SS_SOLE_POINTS; k++)
        lowest = glm_min(lowest, ss_carried(target, posture, sole[k].joint, sole[k].place).y);
    return lowest;
}

// From the neutral stance.
static versors track_turn(const ss_source_motion *source, size_t frame, int32_t track) {
    const versors turn = source->turns[frame * source->track_count + (size_t)track];
    return q_mul(source->alignment, q_mul(turn, source->frames[track]));
}

// Sets the turns of the upper and the lower bone from the neutral stance. They come from the places
// of the source's joints, so the bend is exact even where those also slide.
static void copy_limb(const ss_retargeting *work, size_t frame, ss_limb_joints limb,
                      versors *turns) {
    const ss_drive *drives = work->target->drives;
    const vec3s *places = work->source->places + frame * work->source->track_count;
    const vec3s middle = places[drives[limb.lower].from];
    const vec3s upper = v3_sub(middle, places[drives[limb.upper].from]);
    const vec3s lower = v3_unit(v3_sub(places[drives[limb.end].from], middle));
    turns[limb.upper] =
        q_mul(q_between(q_rotate(turns[limb.upper], DOWN), upper), turns[limb.upper]);
    const versors hinged = q_mul(q_between(upper, lower), turns[limb.upper]);
    const float twist = q_twist(q_mul(turns[limb.end], q_inverse(hinged)), lower);
    const float fade = glm_clamp_zo((GLM_PIf - fabsf(twist)) / (GLM_PIf - FULL_TWIST));
    turns[limb.lower] = q_mul(q_exp(v3_scale(lower, TWIST_SHARE * fade * twist)), hinged);
}

// Toes that curled down, as noise makes them do in motion capture, would lift the whole foot.
static versors hinged_toes(versors foot, versors toes) {
    const float bend = q_twist(q_mul(q_inverse(foot), toes), LEFT);
    return q_mul(foot, q_exp(v3_scale(LEFT, fminf(bend, 0))));
}

// A long or stiff foot that rolled as far as the source's would lift its ankle too high. The lift
// is taken as linear in the angle: it peaks on tiptoe, where an exact solution would jump.
static void limit_roll(const ss_target *target, const ss_posture *posture, size_t foot,
                       float ankle_height) {
    const int32_t ankle = target->limbs[foot].end;
    const float rolled = ss_sole_height(target, posture, foot);
    const float excess = posture->places[ankle].y - ankle_height - ANKLE_SLACK - rolled;
    if (!(excess > 0)) return;
    const versors stance = q_mul(posture->turns[ankle], target->frames[ankle]);
    const vec3s flattening = v3_arc(q_rotate(stance, UP), UP);
    ss_turn_branch(posture, ankle, q_exp(flattening));
    const float lift = ss_sole_height(target, posture, foot) - rolled;
    const float kept = 1 - excess / fmaxf(lift, excess + LEAST_LIFT);
    ss_turn_branch(posture, ankle, q_exp(v3_scale(flattening, -kept)));
}

void ss_copy_pose(const ss_retargeting *work, size_t frame) {
    const ss_target *target = work->target;
    const ss_source_motion *source = work->source;
    const ss_posture posture = ss_posture_at(work, frame);
    versors *turns = posture.turns;
    for (size_t j = 0; j < posture.count; j++) {
        const ss_drive drive = target->drives[j];
        if (drive.from >= 0) turns[j] = track_turn(source, frame, drive.from);
        if (drive.from >= 0 && drive.share > 0)
            turns[j] = q_slerp(turns[j], track_turn(source, frame, drive.to), drive.share);
    }
    for (size_t limb = 0; limb < target->limb_count; limb++)
        copy_limb(work, frame, target->limbs[limb], turns);
    for (size_t foot = 0; foot < target->foot_count; foot++) {
        const int32_t toes = target->toes[foot];
        if (toes >= 0) turns[toes] = hinged_toes(turns[target->limbs[foot].end], turns[toes]);
    }
    for (size_t j = 0; j < posture.count; j++) {
        const int32_t parent = target->parents[j];
        turns[j] = target->drives[j].from < 0 ? turns[parent]
                                              : q_mul(turns[j], q_inverse(target->frames[j]));
        posture.places[j] = j ? ss_carried(target, &posture, parent, target->rest[j]) : (vec3s){0};
    }
    vec3s shift = source->path[frame];
    for (size_t foot = 0; foot < target->foot_count; foot++)
        shift = v3_madd(shift, posture.places[target->limbs[foot].upper],
                        -1 / (float)target->foot_count);
    ss_move_branch(&posture, 0, shift);
    for (size_t foot = 0; foot < target->foot_count; foot++)
        limit_roll(target, &posture, foot,
                   source->ankle_heights[frame * target->foot_count + foot]);
}
