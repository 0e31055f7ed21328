// Checks a mass-spring system's input, builds it and picks its substep.
#include "spring/system.h"

// Stiffness is measured against the model's weight. A weightless model counts as one of size 1 on
// Earth, and so does one whose gravity is too faint to do more than say where the floor is.
static const double UNIT_RATE_SQUARED = 9.81;
static const double MIN_RATE_SQUARED = 1e-7, MAX_RATE_SQUARED = 1e8;
// Substeps in a tick, for a model of size 1 on Earth.
static const double MIN_SUBSTEPS = 8, MAX_SUBSTEPS = 512;
// Radians of the anchor's oscillation in a substep.
static const double PHASE_PER_SUBSTEP = 0.5;
// Solved one after another, springs give a little more than they should. The substep keeps that
// below a share of their own compliance, or else below a strain under the whole weight.
static const double COMPLIANCE_ERROR = 0.06, STRAIN_ERROR = 0.003;
// The same for bending, in radians for each size of length under the whole weight at that lever.
// Thin blocks turn so easily that this asks for many substeps, so it has a limit of its own.
static const double CURVATURE_ERROR = 0.04, MAX_SUBSTEPS_FOR_BENDING = 128;

static bool all_below(const int32_t *indices, size_t count, size_t limit) {
    for (size_t i = 0; i < count; i++)
        if (indices[i] < 0 || (size_t)indices[i] >= limit) return false;
    return true;
}

static ss_status check(ss_job *job, const ss_spring_input *input) {
    const size_t blocks = input->block_count;
    if (!blocks || !input->surfel_count)
        return SS_FAIL(job, SS_BAD_INPUT, "the model has no blocks for springs to move");
    if (input->surfel_count > UINT32_MAX ||
        !all_below(input->owners, input->surfel_count, blocks) ||
        !all_below(input->pairs, 2 * input->pair_count, blocks) ||
        !all_below(input->pins, input->pin_count, blocks) ||
        !all_below(input->muscle_blocks, input->muscle_count, blocks))
        return SS_FAIL(job, SS_BAD_INPUT, "the model refers to a missing block; bake it again");
    return SS_OK;
}

void ss_springs_place(const ss_springs *springs, size_t block, const double *matrix,
                      ss_body_state *state) {
    const float *center = springs->centers[block].raw;
    mat3s rotation;
    for (size_t row = 0; row < 3; row++) {
        double shift = matrix[4 * row + 3] - center[row];
        for (size_t column = 0; column < 3; column++) {
            rotation.raw[column][row] = (float)matrix[4 * row + column];
            shift += matrix[4 * row + column] * center[column];
        }
        state->shift[row] = shift / springs->size;
    }
    ss_set_turn(state, glms_quat_normalize(glms_mat3_quat(rotation)));
}

static ss_status set_gravity(ss_job *job, const ss_spring_input *input, ss_springs *springs) {
    const double *gravity = input->gravity;
    const double pull = hypot(hypot(gravity[0], gravity[1]), gravity[2]);
    if (!(pull / springs->size <= MAX_RATE_SQUARED))
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "gravity is %g, more than %g times the model's size of %g; give gravity in "
                       "the model's units per second squared",
                       pull, MAX_RATE_SQUARED, springs->size);
    const bool is_weightless = pull / springs->size < MIN_RATE_SQUARED;
    springs->rate = sqrt(is_weightless ? UNIT_RATE_SQUARED : pull / springs->size);
    for (int k = 0; k < 3; k++) {
        springs->gravity[k] = is_weightless ? 0 : gravity[k] / springs->size;
        springs->up[k] = pull > 0 ? -gravity[k] / pull : k == 1;
    }
    springs->floor = input->floor / springs->size;
    return SS_OK;
}

static double spring_rate_squared(const ss_springs *springs) {
    return fmin(springs->rate * springs->rate, UNIT_RATE_SQUARED);
}

static double longest_substep_for_bending(const ss_springs *springs, const ss_joint *joints,
                                          size_t count) {
    double errors = 0, hinges = 0;
    for (const ss_joint *joint = joints; joint < joints + count; joint++) {
        if (joint->diagonal) continue;
        const double allowed =
            fmax(COMPLIANCE_ERROR / joint->stiffnesses[SS_BEND], CURVATURE_ERROR * joint->length);
        for (int side = 0; side < 2; side++) {
            const ss_rigid_body *body = &springs->bodies[joint->blocks[side]];
            if (!body->pinned) errors += 1 / (allowed * body->mass * body->gyration);
        }
        hinges++;
    }
    return errors > 0 ? sqrt(hinges / errors / spring_rate_squared(springs)) : INFINITY;
}

// The longest substep with which the joints are accurate, in seconds at the unit rate.
static double longest_substep(const ss_spring_input *input, const ss_springs *springs,
                              const ss_joint *joints, size_t count) {
    const double rate_squared = spring_rate_squared(springs);
    const double compliance = 1 / (fmax(input->stiffness, input->shear) * rate_squared);
    double inverse_mass = 0, by_compliance = 0, by_strain = 0;
    for (const ss_joint *joint = joints; joint < joints + count; joint++) {
        if (joint->diagonal) continue;
        for (int side = 0; side < 2; side++) {
            const ss_rigid_body *body = &springs->bodies[joint->blocks[side]];
            if (!body->pinned) inverse_mass += 0.5 / body->mass;
        }
        by_compliance += COMPLIANCE_ERROR * compliance;
        // A model that is larger than size 1 has softer springs, but wind can load it as hard.
        by_strain += STRAIN_ERROR * joint->length / UNIT_RATE_SQUARED;
    }
    const double for_anchor = PHASE_PER_SUBSTEP / sqrt(input->anchor * rate_squared);
    if (inverse_mass == 0) return for_anchor;
    return fmin(sqrt(fmax(by_compliance, by_strain) / inverse_mass), for_anchor);
}

static void choose_substep(const ss_spring_input *input, const ss_joint *joints, size_t count,
                           ss_springs *springs) {
    const double tick = 1.0 / SS_SPRING_TICKS_PER_SECOND;
    const double for_bending = tick / longest_substep_for_bending(springs, joints, count);
    const double wanted = fmax(tick / longest_substep(input, springs, joints, count),
                               fmin(for_bending, MAX_SUBSTEPS_FOR_BENDING));
    const double substeps = fmin(fmax(wanted, MIN_SUBSTEPS), MAX_SUBSTEPS);
    springs->substeps = (int)lround(substeps * fmax(springs->rate / sqrt(UNIT_RATE_SQUARED), 1));
    springs->substep = tick / springs->substeps;
}

static ss_goal goal_at_rest(const ss_springs *springs, size_t block) {
    ss_goal goal = {.turn = GLMS_QUAT_IDENTITY, .block = (uint32_t)block};
    if (springs->pin_count && block < springs->body_count)
        goal.arm = v3_sub(springs->bodies[block].center, springs->bodies[springs->carrier].center);
    return goal;
}

static void pad_goals(ss_springs *springs) {
    while (springs->goal_count % SS_PACKET)
        springs->goals[springs->goal_count++] = goal_at_rest(springs, springs->body_count);
}

static void add_anchors(const ss_spring_input *input, ss_springs *springs) {
    for (size_t i = 0; i < springs->body_count && input->anchor > 0; i++) {
        const ss_rigid_body *body = &springs->bodies[i];
        if (body->pinned) continue;
        ss_goal *goal = &springs->goals[springs->goal_count++];
        *goal = goal_at_rest(springs, i);
        goal->linear = ss_per_substep(springs, input->anchor) * body->mass;
        goal->angular = goal->linear * body->gyration;
    }
    pad_goals(springs);
    springs->anchor_count = springs->goal_count;
}

static ss_status add_muscles(ss_arena *scratch, const ss_spring_input *input, ss_springs *springs) {
    uint32_t *goal_ends; // One past each block's goal, or zero.
    SS_ALLOC(scratch, goal_ends, springs->body_count);
    for (size_t i = 0; i < springs->muscle_count; i++) {
        const size_t block = (size_t)input->muscle_blocks[i];
        if (!goal_ends[block]) {
            springs->goals[springs->goal_count++] = goal_at_rest(springs, block);
            goal_ends[block] = (uint32_t)springs->goal_count;
        }
        const double *strengths = input->muscle_strengths + 2 * i;
        ss_body_state target;
        ss_springs_place(springs, block, input->muscle_targets + 16 * i, &target);
        springs->muscles[i] = (ss_muscle){
            .goal = goal_ends[block] - 1,
            .offset = ss_narrow(target.shift),
            .rotation = ss_rotation_between(GLMS_QUAT_IDENTITY, ss_turn_of(&target)),
            .linear = ss_per_substep(springs, strengths[0]),
            .angular = ss_per_substep(springs, strengths[1]) * springs->bodies[block].gyration,
        };
    }
    pad_goals(springs);
    return SS_OK;
}

ss_status ss_springs_build(ss_job *job, ss_arena *arena, const ss_spring_input *input,
                           ss_springs **built) {
    SS_TRY(check(job, input));
    SS_ALLOC(arena, *built, 1);
    SS_SCRATCH(scratch);
    ss_springs *springs = *built;
    springs->body_count = input->block_count;
    springs->pin_count = input->pin_count;
    springs->muscle_count = input->muscle_count;
    springs->carrier = input->pin_count ? (uint32_t)input->pins[0] : (uint32_t)input->block_count;
    ss_joint *joints;
    size_t joint_count;
    SS_ALLOC(scratch, joints, input->pair_count);
    SS_ALLOC(arena, springs->bodies, input->block_count);
    SS_ALLOC(arena, springs->centers, input->block_count);
    SS_ALLOC(arena, springs->pins, input->pin_count);
    SS_ALLOC(arena, springs->muscles, input->muscle_count);
    SS_ALLOC(arena, springs->goals, 2 * (input->block_count + SS_PACKET));
    for (size_t i = 0; i < input->pin_count; i++) {
        springs->pins[i] = input->pins[i];
        springs->bodies[input->pins[i]].pinned = true;
    }
    SS_TRY(ss_springs_shape_bodies(job, input, springs));
    SS_TRY(ss_springs_line_up_centers(job, scratch, input, springs));
    SS_TRY(ss_springs_pair_bodies(job, scratch, input, springs, joints, &joint_count));
    ss_springs_join_bodies(input, springs, joints, joint_count);
    SS_TRY(set_gravity(job, input, springs));
    choose_substep(input, joints, joint_count, springs);
    SS_TRY(ss_springs_batch_joints(arena, scratch, joints, joint_count, springs));
    add_anchors(input, springs);
    SS_TRY(add_muscles(scratch, input, springs));
    springs->retention = exp(-input->damping * springs->substep);
    springs->gusts = (float)input->gusts;
    springs->friction = (float)input->friction;
    return SS_OK;
}
