// The inside of the mass-spring driver. Lengths are in model sizes and masses in model masses, so
// that floats serve any model; only what adds up over time is kept in doubles.
#pragma once

#include "base/packet.h"
#include "geometry/vec.h"
#include "spring/spring.h"

enum { SS_BODY_POINTS = 256 };

typedef struct {
    vec3s center;
    float mass;
    mat3s inertia;
    mat3s facing;      // The mean of n n^T over the surface: how much of it meets a wind.
    float gyration;    // The mean squared distance of the mass from the centre.
    float reach;       // The radius of its bounding sphere.
    float longest_arm; // From the centre to a hinge.
    bool pinned;
    // What collides, relative to the centre: the outermost points first, then an even spread.
    int outer_count, point_count;
    vec3s points[SS_BODY_POINTS];
} ss_rigid_body;

// The springs of a joint, which add up.
enum {
    SS_STRETCH, // Against a longer path from centre to centre through the hinge,
    SS_SQUEEZE, // and against a shorter one.
    SS_GAP,     // Against the hinge's opening in any direction.
    SS_STRUT,   // Against the bodies' moving into each other along the joint.
    SS_SLIDE,   // Against the hinge's opening sideways,
    SS_STEP,    // and along the normal.
    SS_BEND,    // Against turning about any axis,
    SS_SWIVEL,  // and about the normal.
    SS_JOINT_SPRINGS,
};

// Two bodies are hinged on the line between their centres.
typedef struct {
    int32_t blocks[2];
    bool diagonal;       // Then it only resists stretching and squeezing.
    vec3s along, normal; // From block to block, and out of the surface.
    float length;
    float share; // Of the length, from the first centre to the hinge.
    float stiffnesses[SS_JOINT_SPRINGS];
} ss_joint;

// Joints that share no free body, field by field.
typedef struct {
    size_t count;
    bool diagonal;
    uint32_t blocks[2][SS_PACKET];
    ss_floats along[3], normal[3], length, share, stiffnesses[SS_JOINT_SPRINGS];
} ss_joint_batch;

// Where a spring pulls a body to. Kernels load each vector with the float that follows it.
typedef struct {
    vec3s offset; // From rest, as the carrier sees it.
    float linear;
    vec3s arm; // From the carrier's centre to the body's, at rest.
    float angular;
    versors turn;
    uint32_t block;
} ss_goal;

typedef struct {
    uint32_t goal; // The muscles of one block share one.
    vec3s offset, rotation;
    float linear, angular;
} ss_muscle;

// Stiffnesses here are already multiplied by the substep squared.
struct ss_springs {
    size_t body_count, batch_count, pin_count, muscle_count;
    ss_rigid_body *bodies;
    ss_joint_batch *batches;
    int32_t *pins;
    uint32_t carrier; // The first pin, or else the world.
    ss_muscle *muscles;
    // The anchors, and then the muscles' goals. Each list is padded to whole batches.
    size_t anchor_count, goal_count;
    ss_goal *goals;
    vec3s *centers; // In the model's own units.
    double size;
    double rate; // The angular frequency of a stiffness of 1 on the whole mass.
    int substeps;
    double substep; // In seconds.
    double gravity[3], up[3], floor;
    double retention; // The share of a velocity that damping leaves after a substep.
    float gusts, friction;
};

// One row of a state. The last row is the world, which stands still.
typedef struct {
    double shift[3]; // Of the centre, from rest.
    double turn[4];  // A quaternion: x, y, z, w.
    double velocity[3], angular_velocity[3];
} ss_body_state;

// A body within one substep: the `drift`s are its predicted translation and rotation vector, and
// the constraints add their corrections to the `delta`s. Kernels load four floats from each field.
typedef struct {
    vec3s shift, shift_rest; // The second holds what rounding took from the first.
    versors turn;
    float inverse_mass;
    mat3s inverse_inertia;
    vec3s drift, drift_turn, delta, delta_turn;
    mat3s rotation;
} ss_body_sim;

typedef struct {
    void (*solve_joints)(const ss_joint_batch *batches, size_t count, ss_body_sim *sims);
    void (*solve_goals)(const ss_goal *goals, size_t count, uint32_t carrier, ss_body_sim *sims);
} ss_spring_kernels;

extern const ss_spring_kernels ss_scalar_spring_kernels, ss_simd_spring_kernels;

typedef struct {
    double center[3];
    float radius;
    vec3s drift;
} ss_sphere;

// Fills in `size` and the bodies.
ss_status ss_springs_shape_bodies(ss_job *job, const ss_spring_input *input, ss_springs *springs);

// Moves the bodies' centres a little, where sampling has scattered them.
ss_status ss_springs_line_up_centers(ss_job *job, ss_arena *scratch, const ss_spring_input *input,
                                     ss_springs *springs);

// Lists the blocks of each joint, and whether it is a diagonal: at most one for each input pair.
ss_status ss_springs_pair_bodies(ss_job *job, ss_arena *scratch, const ss_spring_input *input,
                                 const ss_springs *springs, ss_joint *joints, size_t *count);

// Fills in the rest of those joints, with stiffnesses as the input has them.
void ss_springs_join_bodies(const ss_spring_input *input, ss_springs *springs, ss_joint *joints,
                            size_t count);

// Fills in the batches. The substep must be chosen.
ss_status ss_springs_batch_joints(ss_arena *arena, ss_arena *scratch, const ss_joint *joints,
                                  size_t count, ss_springs *springs);

void ss_springs_collide(const ss_springs *springs, const ss_sphere *spheres, size_t sphere_count,
                        const ss_rigid_body *body, ss_body_sim *sim);

// The shift and turn that a rigid, row-major matrix gives a block.
void ss_springs_place(const ss_springs *springs, size_t block, const double *matrix,
                      ss_body_state *state);

static inline float ss_per_substep(const ss_springs *springs, double stiffness) {
    const double most_stiffness = 1e9; // Far past rigid, and far from overflow.
    const double phase = springs->rate * springs->substep;
    return (float)(fmin(stiffness, most_stiffness) * phase * phase);
}

// Of a matrix with eigenvalues from 0 to 1, keeps the directions whose values are near 1.
static inline mat3s ss_eighth_power(mat3s matrix) {
    for (int squaring = 0; squaring < 3; squaring++)
        matrix = glms_mat3_mul(matrix, matrix);
    return matrix;
}

static inline double ss_shift_of(const ss_body_sim *sim, int axis) {
    return (double)sim->shift.raw[axis] + sim->shift_rest.raw[axis];
}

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
    const float sine = v3_length(axis);
    const float scale = sine > 1e-3F ? 2 * atan2f(sine, fabsf(q.raw[3])) / sine : 2;
    return v3_scale(axis, copysignf(scale, q.raw[3]));
}

static inline versors ss_rotated(versors turn, vec3s rotation) {
    const float half = v3_length(rotation) / 2;
    const bool is_small = half < 1e-2F;
    const vec3s v = v3_scale(rotation, is_small ? 0.5F : sinf(half) / (2 * half));
    const versors step = {{v.raw[0], v.raw[1], v.raw[2], is_small ? 1 : cosf(half)}};
    return glms_quat_normalize(glms_quat_mul(step, turn));
}

static inline versors ss_turn_between(versors from, versors to, float share) {
    return ss_rotated(from, v3_scale(ss_rotation_between(from, to), share));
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
