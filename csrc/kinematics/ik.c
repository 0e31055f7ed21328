#include "kinematics/ik.h"

// Flesh is in the way of a tighter fold.
static const float MOST_BEND = 160 * GLM_PIf / 180;
// How fast further bending brings a limb that is a little askew into the plane of its hinge.
static const float HINGE_PULL = 3;
// In lengths of the chain: a step's size, its damping, and the error at which the search ends.
static const float LONGEST_STEP = 0.1F, DAMPING = 0.02F, CLOSE_ENOUGH = 1e-6F;
// Moving the body costs more than bending it, by this squared lever in lengths of the chain.
static const float CARRYING = 0.15F;
enum { MOST_STEPS = 400 };

static vec3s bone(const ss_posture *posture, int32_t from, int32_t to) {
    return v3_sub(posture->places[to], posture->places[from]);
}

static vec3s bend_of(const ss_posture *posture, ss_limb_joints limb) {
    return v3_arc(bone(posture, limb.upper, limb.lower), bone(posture, limb.lower, limb.end));
}

float ss_limb_bend(const ss_posture *posture, ss_limb_joints limb) {
    return v3_length(bend_of(posture, limb));
}

float ss_limb_span(const ss_posture *posture, ss_limb_joints limb, float bend) {
    const float a = v3_length(bone(posture, limb.upper, limb.lower));
    const float b = v3_length(bone(posture, limb.lower, limb.end));
    return sqrtf(fmaxf(a * a + b * b + 2 * a * b * cosf(bend), 0));
}

void ss_bend_limb(const ss_posture *posture, ss_limb_joints limb, vec3s hinge, vec3s goal,
                  float least, float most) {
    const vec3s upper = bone(posture, limb.upper, limb.lower);
    const vec3s lower = bone(posture, limb.lower, limb.end);
    const vec3s wanted = v3_sub(goal, posture->places[limb.upper]);
    const float a = v3_length(upper), b = v3_length(lower), span = v3_length(wanted);
    if (!(a * b > 0)) return;
    // The law of cosines by the half angle, which keeps its digits near a straight limb.
    const float sine2 = (a + b - span) * (a + b + span) / (4 * a * b);
    const float angle = glm_clamp(2 * asinf(sqrtf(glm_clamp_zo(sine2))), least, most);
    const vec3s bend = bend_of(posture, limb);
    const vec3s flexing =
        v3_unit(v3_reject(q_rotate(posture->turns[limb.upper], hinge), v3_unit(upper)));
    // A joint that is bent backwards is mirrored at once, or it would snap over on the way.
    const float pull =
        HINGE_PULL * fmaxf(angle - v3_length(bend), 0) - 2 * fminf(v3_dot(bend, flexing), 0);
    const vec3s axis = v3_unit_or(v3_madd(bend, flexing, pull), flexing);
    ss_turn_branch(posture, limb.lower,
                   q_mul(q_exp(v3_scale(axis, angle)), q_exp(v3_scale(bend, -1))));
    ss_turn_branch(posture, limb.upper, q_between(bone(posture, limb.upper, limb.end), wanted));
}

// Turns a limb about the line between its ends. The hinge, unlike the elbow, shows which way a
// straight one faces.
static void swivel(const ss_posture *posture, ss_limb_joints limb, const ss_goal *goal) {
    const vec3s line = v3_unit(bone(posture, limb.upper, limb.end));
    const vec3s hinge = q_rotate(posture->turns[limb.upper], goal->hinge);
    const vec3s facing = v3_cross(line, v3_madd(bend_of(posture, limb), hinge, 1e-3F));
    const vec3s pole = v3_reject(v3_sub(goal->pole, posture->places[limb.upper]), line);
    const float angle = atan2f(v3_dot(v3_cross(facing, pole), line), v3_dot(facing, pole));
    ss_turn_branch(posture, limb.upper, q_exp(v3_scale(line, goal->pole_share * angle)));
}

// One step of damped least squares for ball joints (Wampler 1986). The Jacobian's rows are cross
// products, so its Gram matrix is 3 x 3 however long the chain is.
static void step_chain(const ss_posture *posture, const ss_goal *goal, vec3s error, float length) {
    const int32_t *parents = posture->parents;
    const vec3s tip = posture->places[goal->joint];
    const float carrying = goal->carrier >= 0 ? CARRYING : 0;
    mat3s gram = {0};
    for (int32_t j = parents[goal->joint]; j >= goal->first; j = parents[j]) {
        const vec3s lever = v3_scale(v3_sub(tip, posture->places[j]), 1 / length);
        for (int r = 0; r < 3; r++) {
            gram.col[r] = v3_madd(gram.col[r], lever, -lever.raw[r]);
            gram.raw[r][r] += v3_length2(lever);
        }
    }
    for (int r = 0; r < 3; r++)
        gram.raw[r][r] += carrying + DAMPING * (DAMPING + 10 * v3_length(error));
    const vec3s pull = glms_mat3_mulv(glms_mat3_inv(gram), error);
    for (int32_t j = parents[goal->joint]; j >= goal->first; j = parents[j]) {
        const vec3s lever = v3_scale(v3_sub(tip, posture->places[j]), 1 / length);
        ss_turn_branch(posture, j, q_exp(v3_cross(lever, pull)));
    }
    if (goal->carrier >= 0)
        ss_move_branch(posture, goal->carrier, v3_scale(pull, carrying * length));
}

static ss_status reach_by_chain(ss_job *job, const ss_posture *posture, const ss_goal *goal) {
    float length = 0;
    for (int32_t j = goal->joint; j > goal->first; j = posture->parents[j])
        length += v3_length(bone(posture, posture->parents[j], j));
    for (int step = 0; step < MOST_STEPS && length > 0; step++) {
        SS_TRY(ss_job_poll(job));
        const vec3s error = v3_scale(v3_sub(goal->place, posture->places[goal->joint]), 1 / length);
        const float size = v3_length(error);
        if (!(size > CLOSE_ENOUGH)) break;
        step_chain(posture, goal, v3_scale(error, fminf(LONGEST_STEP / size, 1)), length);
        // A straight chain cannot shorten by small turns, until something has bent it.
        const bool is_stuck =
            v3_distance(goal->place, posture->places[goal->joint]) > 0.9999F * size * length;
        const vec3s line = bone(posture, goal->first, goal->joint);
        if (is_stuck && step == 0 && v3_dot(line, error) < 0)
            ss_turn_branch(posture, goal->first, q_exp(v3_scale(v3_tangent(v3_unit(line)), 0.1F)));
    }
    if (goal->carrier >= 0)
        ss_move_branch(posture, goal->carrier, v3_sub(goal->place, posture->places[goal->joint]));
    return SS_OK;
}

static bool is_sound(const ss_posture *posture, const ss_goal *goal) {
    const size_t count = posture->count;
    const ss_limb_joints limb = {goal->first, goal->lower, goal->joint};
    return ss_is_in_branch(count, posture->parents, goal->joint, goal->first) &&
           (goal->lower == -1 || ss_is_limb(count, posture->parents, limb)) &&
           (goal->carrier == -1 ||
            ss_is_in_branch(count, posture->parents, goal->first, goal->carrier));
}

ss_status ss_meet_goals(ss_job *job, const ss_posture *posture, const ss_goal *goals,
                        size_t count) {
    SS_TRY(ss_check_tree(job, posture->count, posture->parents));
    for (size_t g = 0; g < count; g++) {
        const ss_goal *goal = &goals[g];
        if (!is_sound(posture, goal))
            return SS_FAIL(job, SS_BAD_INPUT, "goal %zu is on no chain of joints", g);
        if (goal->lower < 0) {
            SS_TRY(reach_by_chain(job, posture, goal));
        } else {
            const ss_limb_joints limb = {goal->first, goal->lower, goal->joint};
            const float most = fmaxf(MOST_BEND, ss_limb_bend(posture, limb));
            ss_bend_limb(posture, limb, goal->hinge, goal->place, 0, most);
            if (goal->pole_share > 0) swivel(posture, limb, goal);
        }
        if (goal->keeps_level)
            ss_turn_branch(posture, goal->joint, q_inverse(posture->turns[goal->joint]));
    }
    return SS_OK;
}
