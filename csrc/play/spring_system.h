// The inside of the mass-spring driver. Lengths are in model sizes and masses in model masses, so
// that floats serve any model; only what adds up over time is kept in doubles.
#pragma once

#include "play/spring.h"

#include <cglm/struct.h>

enum { SS_BODY_POINTS = 256 };

typedef struct {
    vec3s center;
    float mass;
    mat3s inertia;
    mat3s facing;   // The mean of n n^T over the surface: how much of it meets a wind.
    float gyration; // The mean squared distance of the mass from the centre.
    float reach;
    bool pinned;
    // What collides, relative to the centre: the outermost points first, then an even spread.
    int outer_count, point_count;
    vec3s points[SS_BODY_POINTS];
} ss_body;

typedef struct {
    int32_t blocks[2];
    vec3s arms[2]; // From each centre to the place where the two are joined.
    mat3s axes;    // From block to block, sideways, and out of the surface.
    vec3s linear, angular;
} ss_joint;

typedef struct {
    int32_t block;
    vec3s offset, rotation;
    float linear, angular;
} ss_muscle;

// Stiffnesses here are already multiplied by the substep squared.
struct ss_springs {
    size_t body_count, joint_count, pin_count, muscle_count;
    ss_body *bodies;
    ss_joint *joints;
    int32_t *pins;
    ss_muscle *muscles;
    vec3s *centers; // In the model's own units.
    double size;
    double rate; // The angular frequency of a stiffness of 1 on the whole mass.
    int substeps;
    double substep;
    double gravity[3], up[3], floor;
    double retention; // The share of a velocity that damping leaves after a substep.
    float anchor, gusts, friction;
};

// One row of a state. The last row is the world, which stands still.
typedef struct {
    double shift[3]; // Of the centre, from rest.
    double turn[4];
    double velocity[3], spin[3];
} ss_body_state;

// A body within one substep: it drifts freely, and the constraints then add up a fix.
typedef struct {
    double shift[3];
    versors turn;
    mat3s rotation, inverse_inertia;
    float inverse_mass;
    vec3s drift, drift_turn, fix, fix_turn;
} ss_mover;

typedef struct {
    double center[3];
    float radius;
    vec3s drift;
} ss_sphere;

// Fills in `size` and the bodies.
ss_status ss_springs_shape_bodies(ss_job *job, const ss_spring_input *input, ss_springs *springs);

// Fills in the joints, with stiffnesses as the input has them.
ss_status ss_springs_join_bodies(const ss_spring_input *input, ss_springs *springs);

void ss_springs_pull_joint(const ss_joint *joint, ss_mover *movers);

// Pulls `mover`, whose centre rests at `arm` from the carrier's, to the muscle's goal.
void ss_springs_pull_to_goal(const ss_muscle *goal, vec3s arm, ss_mover *carrier, ss_mover *mover);

void ss_springs_collide(const ss_springs *springs, const ss_sphere *spheres, size_t sphere_count,
                        const ss_body *body, ss_mover *mover);

// The shift and turn that a rigid, row-major matrix gives a block.
void ss_springs_place(const ss_springs *springs, size_t block, const double *matrix,
                      ss_body_state *state);

static inline vec3s ss_narrow(const double v[3]) {
    return (vec3s){{(float)v[0], (float)v[1], (float)v[2]}};
}

static inline vec3s ss_narrow_difference(const double a[3], const double b[3]) {
    return (vec3s){{(float)(a[0] - b[0]), (float)(a[1] - b[1]), (float)(a[2] - b[2])}};
}

static inline versors ss_turn_of(const ss_body_state *state) {
    const double *q = state->turn;
    return (versors){{(float)q[0], (float)q[1], (float)q[2], (float)q[3]}};
}

static inline void ss_set_turn(ss_body_state *state, versors turn) {
    for (int k = 0; k < 4; k++)
        state->turn[k] = turn.raw[k];
}

// The shortest rotation from one turn to another, as its axis times its angle.
static inline vec3s ss_rotation_between(versors from, versors to) {
    const versors q = glms_quat_mul(to, glms_quat_conjugate(from));
    const vec3s axis = {{q.raw[0], q.raw[1], q.raw[2]}};
    const float sine = glms_vec3_norm(axis);
    const float scale = sine > 1e-3F ? 2 * atan2f(sine, fabsf(q.raw[3])) / sine : 2;
    return glms_vec3_scale(axis, copysignf(scale, q.raw[3]));
}

static inline versors ss_rotated(versors turn, vec3s rotation) {
    const float half = glms_vec3_norm(rotation) / 2;
    const bool is_small = half < 1e-2F;
    const vec3s v = glms_vec3_scale(rotation, is_small ? 0.5F : sinf(half) / (2 * half));
    const versors step = {{v.raw[0], v.raw[1], v.raw[2], is_small ? 1 : cosf(half)}};
    return glms_quat_normalize(glms_quat_mul(step, turn));
}

static inline versors ss_turn_between(versors from, versors to, float share) {
    return ss_rotated(from, glms_vec3_scale(ss_rotation_between(from, to), share));
}

// Where a state's pose is at `share` of the way to another's.
static inline ss_body_state ss_pose_between(const ss_body_state *from, const ss_body_state *to,
                                            double share) {
    ss_body_state pose = {0};
    for (int k = 0; k < 3; k++)
        pose.shift[k] = from->shift[k] + share * (to->shift[k] - from->shift[k]);
    ss_set_turn(&pose, ss_turn_between(ss_turn_of(from), ss_turn_of(to), (float)share));
    return pose;
}
