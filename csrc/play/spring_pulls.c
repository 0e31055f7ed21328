// The springs themselves. Each is solved implicitly, one direction at a time, so no stiffness can
// make it blow up.
#include "play/spring_system.h"

// Shares of critical damping.
static const float joint_damping = 0.3F, goal_damping = 0.7F;

// One direction of a spring between two movers: how its length changes as they move and turn.
typedef struct {
    vec3s along, about_a, about_b;
} row;

static inline float change_of(const row *r, vec3s move_a, vec3s turn_a, vec3s move_b,
                              vec3s turn_b) {
    return glms_vec3_dot(r->along, glms_vec3_sub(move_b, move_a)) +
           glms_vec3_dot(r->about_b, turn_b) - glms_vec3_dot(r->about_a, turn_a);
}

static inline void pull(const row *r, float error, float stiffness, float damping_ratio,
                        ss_mover *a, ss_mover *b) {
    if (stiffness <= 0) return;
    const vec3s turn_a = glms_mat3_mulv(a->inverse_inertia, r->about_a);
    const vec3s turn_b = glms_mat3_mulv(b->inverse_inertia, r->about_b);
    const float ease = glms_vec3_norm2(r->along) * (a->inverse_mass + b->inverse_mass) +
                       glms_vec3_dot(r->about_a, turn_a) + glms_vec3_dot(r->about_b, turn_b);
    const float drift = change_of(r, a->drift, a->drift_turn, b->drift, b->drift_turn);
    const float fix = change_of(r, a->fix, a->fix_turn, b->fix, b->fix_turn);
    const float damping = 2 * damping_ratio * sqrtf(stiffness / ease);
    const float impulse =
        (stiffness * (error + fix) + damping * (drift + fix)) / (1 + (stiffness + damping) * ease);
    a->fix = glms_vec3_muladds(r->along, impulse * a->inverse_mass, a->fix);
    b->fix = glms_vec3_muladds(r->along, -impulse * b->inverse_mass, b->fix);
    a->fix_turn = glms_vec3_muladds(turn_a, impulse, a->fix_turn);
    b->fix_turn = glms_vec3_muladds(turn_b, -impulse, b->fix_turn);
}

static void pull_along(const mat3s *axes, vec3s gap, vec3s stiffness, float damping_ratio,
                       const vec3s levers[2], ss_mover *a, ss_mover *b) {
    for (int k = 0; k < 3; k++) {
        const vec3s axis = axes->col[k];
        const row r = {axis, glms_vec3_cross(levers[0], axis), glms_vec3_cross(levers[1], axis)};
        pull(&r, glms_vec3_dot(axis, gap), stiffness.raw[k], damping_ratio, a, b);
    }
}

static void pull_about(const mat3s *axes, vec3s bend, vec3s stiffness, float damping_ratio,
                       ss_mover *a, ss_mover *b) {
    for (int k = 0; k < 3; k++) {
        const row r = {.about_a = axes->col[k], .about_b = axes->col[k]};
        pull(&r, glms_vec3_dot(axes->col[k], bend), stiffness.raw[k], damping_ratio, a, b);
    }
}

void ss_springs_pull_joint(const ss_joint *joint, ss_mover *movers) {
    ss_mover *a = &movers[joint->blocks[0]], *b = &movers[joint->blocks[1]];
    const vec3s arm_a = glms_mat3_mulv(a->rotation, joint->arms[0]);
    const vec3s arm_b = glms_mat3_mulv(b->rotation, joint->arms[1]);
    // Written as changes from rest, so that a model at rest feels exactly no force.
    const vec3s swing =
        glms_vec3_sub(glms_vec3_sub(arm_b, joint->arms[1]), glms_vec3_sub(arm_a, joint->arms[0]));
    const vec3s gap = glms_vec3_add(ss_narrow_difference(b->shift, a->shift), swing);
    // Both forces act at one point, or the pair would set itself spinning.
    const vec3s levers[2] = {glms_vec3_muladds(gap, 0.5F, arm_a),
                             glms_vec3_muladds(gap, -0.5F, arm_b)};
    const vec3s bend = ss_rotation_between(a->turn, b->turn);
    const versors halfway = ss_rotated(a->turn, glms_vec3_scale(bend, 0.5F));
    const mat3s axes = glms_mat3_mul(glms_quat_mat3(halfway), joint->axes);
    pull_along(&axes, gap, joint->linear, joint_damping, levers, a, b);
    pull_about(&axes, bend, joint->angular, joint_damping, a, b);
}

void ss_springs_pull_to_goal(const ss_muscle *goal, vec3s arm, ss_mover *carrier, ss_mover *mover) {
    const mat3s *axes = &carrier->rotation;
    const vec3s levers[2] = {glms_mat3_mulv(*axes, glms_vec3_add(arm, goal->offset))};
    const vec3s gap = glms_vec3_sub(ss_narrow_difference(mover->shift, carrier->shift),
                                    glms_vec3_sub(levers[0], arm));
    const versors turn = ss_rotated(carrier->turn, glms_mat3_mulv(*axes, goal->rotation));
    pull_along(axes, gap, glms_vec3_broadcast(goal->linear), goal_damping, levers, carrier, mover);
    pull_about(axes, ss_rotation_between(turn, mover->turn), glms_vec3_broadcast(goal->angular),
               goal_damping, carrier, mover);
}
