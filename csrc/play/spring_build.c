// Checks a mass-spring system's input, builds it and picks its substep.
#include "play/spring_system.h"

// Stiffness is measured against the model's weight, but a large or weightless model counts as one
// of size 1 on Earth, so that its springs still answer in a fraction of a second.
static const double least_rate_squared = 9.81;
static const double most_rate_squared = 1e8;
// Substeps in a tick at the least rate.
static const double least_substeps = 8, most_substeps = 48;
// Radians of the fastest spring's oscillation in a substep. More is stable, but too soft.
static const double phase_per_substep = 0.5;
// Far past rigid, and far from overflow.
static const double most_stiffness = 1e9;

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
    if (!(pull / springs->size <= most_rate_squared))
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "gravity is %g, more than %g times the model's size of %g; give gravity in "
                       "the model's units per second squared",
                       pull, most_rate_squared, springs->size);
    springs->rate = sqrt(fmax(pull / springs->size, least_rate_squared));
    for (int k = 0; k < 3; k++) {
        springs->gravity[k] = gravity[k] / springs->size;
        springs->up[k] = pull > 0 ? -gravity[k] / pull : k == 1;
    }
    springs->floor = input->floor / springs->size;
    return SS_OK;
}

static void choose_substep(const ss_spring_input *input, ss_springs *springs) {
    double fastest = input->anchor;
    for (size_t i = 0; i < springs->joint_count; i++) {
        const ss_joint *joint = &springs->joints[i];
        for (int side = 0; side < 2; side++) {
            const ss_body *body = &springs->bodies[joint->blocks[side]];
            const double stiffness = 2.0 * glms_vec3_max(joint->linear) +
                                     4.0 * glms_vec3_max(joint->angular) / body->gyration;
            if (!body->pinned) fastest = fmax(fastest, stiffness / body->mass);
        }
    }
    const double tick = 1.0 / SS_SPRING_TICKS_PER_SECOND, least_rate = sqrt(least_rate_squared);
    const double wanted = sqrt(fastest) * least_rate * tick / phase_per_substep;
    const double substeps = fmin(fmax(wanted, least_substeps), most_substeps);
    springs->substeps = (int)lround(substeps * springs->rate / least_rate);
    springs->substep = tick / springs->substeps;
}

static float per_substep(const ss_springs *springs, double stiffness) {
    const double phase = springs->rate * springs->substep;
    return (float)(fmin(stiffness, most_stiffness) * phase * phase);
}

static void set_stiffnesses(const ss_spring_input *input, ss_springs *springs) {
    springs->anchor = per_substep(springs, input->anchor);
    for (size_t i = 0; i < springs->joint_count; i++)
        for (int k = 0; k < 3; k++) {
            ss_joint *joint = &springs->joints[i];
            joint->linear.raw[k] = per_substep(springs, joint->linear.raw[k]);
            joint->angular.raw[k] = per_substep(springs, joint->angular.raw[k]);
        }
    for (size_t i = 0; i < springs->muscle_count; i++) {
        const int32_t block = input->muscle_blocks[i];
        const double *strengths = input->muscle_strengths + 2 * i;
        ss_body_state target;
        ss_springs_place(springs, (size_t)block, input->muscle_targets + 16 * i, &target);
        springs->muscles[i] = (ss_muscle){
            .block = block,
            .offset = ss_narrow(target.shift),
            .rotation = ss_rotation_between(GLMS_QUAT_IDENTITY, ss_turn_of(&target)),
            .linear = per_substep(springs, strengths[0]),
            .angular = per_substep(springs, strengths[1]) * springs->bodies[block].gyration,
        };
    }
}

ss_status ss_springs_build(ss_job *job, ss_arena *arena, const ss_spring_input *input,
                           ss_springs **built) {
    SS_TRY(check(job, input));
    ss_springs *springs;
    SS_ALLOC(arena, springs, 1);
    springs->body_count = input->block_count;
    springs->pin_count = input->pin_count;
    springs->muscle_count = input->muscle_count;
    SS_ALLOC(arena, springs->bodies, input->block_count);
    SS_ALLOC(arena, springs->centers, input->block_count);
    SS_ALLOC(arena, springs->joints, input->pair_count);
    SS_ALLOC(arena, springs->pins, input->pin_count);
    SS_ALLOC(arena, springs->muscles, input->muscle_count);
    for (size_t i = 0; i < input->pin_count; i++) {
        springs->pins[i] = input->pins[i];
        springs->bodies[input->pins[i]].pinned = true;
    }
    SS_TRY(ss_springs_shape_bodies(job, input, springs));
    SS_TRY(ss_springs_join_bodies(input, springs));
    SS_TRY(set_gravity(job, input, springs));
    choose_substep(input, springs);
    set_stiffnesses(input, springs);
    springs->retention = exp(-input->damping * springs->substep);
    springs->gusts = (float)input->gusts;
    springs->friction = (float)input->friction;
    *built = springs;
    return SS_OK;
}
