// Steps a mass-spring system through time, and reads poses off its states.
#include "spring/system.h"

#include "base/cpu.h"

#include <string.h>

_Static_assert(sizeof(ss_body_state) == SS_SPRING_STATE_COLUMNS * sizeof(double), "a state's row");

// Deceleration per squared speed, in model sizes: about that of a flag a metre wide.
static const float AIR_DRAG = 4;
// The share of that drag which air has on a surface that it runs along.
static const float TANGENTIAL_DRAG = 0.04F;
// Radians in a substep. Springs are solved as if turns were small, so larger ones would gain
// energy.
static const float MAX_TURN = 0.25F;
// Bodies and joints stepped between two polls: a few hundredths of a second.
static const size_t POLL_WORK = 100000;

typedef struct {
    const ss_springs *springs;
    const ss_spring_controls *controls;
    const ss_spring_kernels *kernels;
    ss_body_state *states;
    ss_body_sim *sims;
    ss_goal *goals;
    vec3s *goal_rotations;
    vec3s *gusts; // At each body, as a share of the wind's speed.
    ss_sphere *spheres;
    ss_body_state *pin_ends; // Each pin's pose at the tick's start and at its end.
    mat3s *inverse_inertias;
    size_t tick;
    double share; // Of the tick, at the end of this substep.
} run;

// The world's row has no use for a velocity, so it keeps how far the air has travelled.
static double *air_travel(const run *r) {
    return r->states[r->springs->body_count].velocity;
}

static double control_at(const run *r, const double *rows, size_t columns, size_t column) {
    const double *start = rows + r->tick * columns + column;
    return start[0] + r->share * (start[columns] - start[0]);
}

// Waves that the wind carries along, of lengths with no common multiple.
static vec3s gust_at(const run *r, size_t block) {
    static const double waves[3][2][4] = {
        {{1.3, 0.9, 1.1, 0.3}, {3.7, -2.3, 2.9, 1.9}},
        {{1.9, -1.1, 1.5, 4.1}, {4.3, 2.7, -3.1, 0.7}},
        {{2.3, 1.2, -1.7, 2.6}, {5.9, -1.9, 4.7, 5.2}},
    };
    vec3s gust = GLMS_VEC3_ZERO;
    for (int k = 0; k < 3; k++)
        for (int octave = 0; octave < 2; octave++) {
            const double *wave = waves[k][octave], *travel = air_travel(r);
            double phase = wave[3];
            for (int j = 0; j < 3; j++)
                phase += wave[j] * (r->springs->bodies[block].center.raw[j] - travel[j]);
            gust.raw[k] += sinf((float)remainder(phase, 2 * GLM_PI)) / 2;
        }
    return v3_scale(gust, r->springs->gusts);
}

static void apply_drag(const run *r, size_t block, vec3s wind) {
    const ss_springs *springs = r->springs;
    ss_body_state *state = &r->states[block];
    const vec3s air = v3_madd(wind, r->gusts[block], v3_length(wind));
    const vec3s flow = v3_sub(air, ss_narrow(state->velocity));
    const mat3s rotation = glms_quat_mat3(ss_turn_of(state));
    const vec3s local = glms_mat3_mulv(glms_mat3_transpose(rotation), flow);
    const vec3s met =
        glms_mat3_mulv(rotation, glms_mat3_mulv(springs->bodies[block].facing, local));
    const vec3s push = glms_vec3_lerp(met, flow, TANGENTIAL_DRAG);
    // Implicit, so that no gale can push a block past the air's own speed.
    const double drag = AIR_DRAG * v3_length(flow) * springs->substep;
    for (int k = 0; k < 3; k++) {
        state->velocity[k] += push.raw[k] * drag / (1 + drag);
        state->angular_velocity[k] /= 1 + drag / 2;
    }
}

static void apply_wind(const run *r) {
    double wind[3];
    for (size_t k = 0; k < 3; k++) {
        wind[k] = control_at(r, r->controls->wind, 3, k) / r->springs->size;
        air_travel(r)[k] += wind[k] * r->springs->substep;
    }
    for (size_t i = 0; i < r->springs->body_count; i++)
        if (!r->springs->bodies[i].pinned) apply_drag(r, i, ss_narrow(wind));
}

static void set_shift(ss_body_sim *sim, int axis, double shift) {
    sim->shift.raw[axis] = (float)shift;
    sim->shift_rest.raw[axis] = (float)(shift - sim->shift.raw[axis]);
}

static void predict(const run *r, size_t block) {
    const ss_springs *springs = r->springs;
    ss_body_state *state = &r->states[block];
    ss_body_sim *sim = &r->sims[block];
    for (int k = 0; k < 3; k++) {
        state->velocity[k] += springs->gravity[k] * springs->substep;
        state->velocity[k] *= springs->retention;
        state->angular_velocity[k] *= springs->retention;
        set_shift(sim, k, state->shift[k] + state->velocity[k] * springs->substep);
    }
    sim->drift = v3_scale(ss_narrow(state->velocity), (float)springs->substep);
    sim->drift_turn = v3_scale(ss_narrow(state->angular_velocity), (float)springs->substep);
    sim->turn = ss_rotated(ss_turn_of(state), sim->drift_turn);
    sim->rotation = glms_quat_mat3(sim->turn);
    sim->inverse_mass = 1 / springs->bodies[block].mass;
    sim->inverse_inertia = glms_mat3_mul(glms_mat3_mul(sim->rotation, r->inverse_inertias[block]),
                                         glms_mat3_transpose(sim->rotation));
    sim->delta = sim->delta_turn = GLMS_VEC3_ZERO;
}

static void follow_pin(const run *r, size_t pin) {
    ss_body_state *state = &r->states[r->springs->pins[pin]];
    ss_body_sim *sim = &r->sims[r->springs->pins[pin]];
    const ss_body_state *ends = &r->pin_ends[2 * pin];
    const ss_body_state pose = ss_pose_between(&ends[0], &ends[1], r->share);
    for (int k = 0; k < 3; k++)
        set_shift(sim, k, pose.shift[k]);
    sim->turn = ss_turn_of(&pose);
    sim->rotation = glms_quat_mat3(sim->turn);
    sim->drift = ss_narrow_difference(pose.shift, state->shift);
    sim->drift_turn = ss_rotation_between(ss_turn_of(state), sim->turn);
    *state = pose;
}

static void move_spheres(const run *r) {
    const size_t columns = 4 * r->controls->sphere_count;
    const double scale = 1 / r->springs->size;
    for (size_t i = 0; i < r->controls->sphere_count; i++) {
        ss_sphere *sphere = &r->spheres[i];
        const double *start = r->controls->spheres + r->tick * columns + 4 * i;
        for (size_t k = 0; k < 3; k++)
            sphere->center[k] = scale * control_at(r, r->controls->spheres, columns, 4 * i + k);
        sphere->radius = (float)(scale * start[3]);
        sphere->drift = v3_scale(ss_narrow_difference(start + columns, start),
                                 (float)(scale / r->springs->substeps));
    }
}

// The muscles of one block add up to one goal, as blend shapes do, and slack ones exert no force.
static void gather_goals(const run *r) {
    const ss_springs *springs = r->springs;
    memcpy(r->goals, springs->goals, springs->goal_count * sizeof *r->goals);
    memset(r->goal_rotations, 0, springs->goal_count * sizeof *r->goal_rotations);
    for (size_t i = 0; i < springs->muscle_count; i++) {
        const ss_muscle *muscle = &springs->muscles[i];
        ss_goal *goal = &r->goals[muscle->goal];
        vec3s *rotation = &r->goal_rotations[muscle->goal];
        const float activation =
            (float)control_at(r, r->controls->activations, springs->muscle_count, i);
        const float tension = fminf(fabsf(activation), 1);
        goal->offset = v3_madd(goal->offset, muscle->offset, activation);
        *rotation = v3_madd(*rotation, muscle->rotation, activation);
        goal->linear += tension * muscle->linear;
        goal->angular += tension * muscle->angular;
    }
    const ss_body_sim *carrier = &r->sims[springs->carrier];
    for (size_t i = 0; i < springs->anchor_count; i++)
        r->goals[i].turn = carrier->turn;
    for (size_t i = springs->anchor_count; i < springs->goal_count; i++)
        r->goals[i].turn =
            ss_rotated(carrier->turn, glms_mat3_mulv(carrier->rotation, r->goal_rotations[i]));
}

static void finish_substep(const run *r, size_t block) {
    ss_body_state *state = &r->states[block];
    const ss_body_sim *sim = &r->sims[block];
    vec3s turned = v3_add(sim->drift_turn, sim->delta_turn);
    const float angle = v3_length(turned);
    if (angle > MAX_TURN) turned = v3_scale(turned, MAX_TURN / angle);
    for (int k = 0; k < 3; k++) {
        state->shift[k] = ss_shift_of(sim, k) + sim->delta.raw[k];
        state->velocity[k] += sim->delta.raw[k] / r->springs->substep;
        state->angular_velocity[k] = turned.raw[k] / r->springs->substep;
    }
    ss_set_turn(state, ss_rotated(ss_turn_of(state), turned));
}

static void take_substep(const run *r) {
    const ss_springs *springs = r->springs;
    if (r->controls->wind) apply_wind(r);
    for (size_t i = 0; i < springs->body_count; i++)
        if (!springs->bodies[i].pinned) predict(r, i);
    for (size_t i = 0; i < springs->pin_count; i++)
        follow_pin(r, i);
    move_spheres(r);
    gather_goals(r);
    r->kernels->solve_joints(springs->batches, springs->batch_count, r->sims);
    r->kernels->solve_goals(r->goals, springs->goal_count, springs->carrier, r->sims);
    const bool collides = r->controls->sphere_count || springs->floor > -INFINITY;
    for (size_t i = 0; i < springs->body_count; i++) {
        if (springs->bodies[i].pinned) continue;
        if (collides)
            ss_springs_collide(springs, r->spheres, r->controls->sphere_count, &springs->bodies[i],
                               &r->sims[i]);
        finish_substep(r, i);
    }
}

static void place_pins(const run *r) {
    const size_t count = r->springs->pin_count;
    for (size_t i = 0; i < count; i++)
        for (size_t end = 0; end < 2; end++)
            ss_springs_place(r->springs, (size_t)r->springs->pins[i],
                             r->controls->pins + 16 * ((r->tick + end) * count + i),
                             &r->pin_ends[2 * i + end]);
}

static ss_status prepare(ss_arena *scratch, run *r) {
    const size_t count = r->springs->body_count;
    SS_ALLOC(scratch, r->states, count + 1);
    SS_ALLOC(scratch, r->sims, count + 1);
    SS_ALLOC(scratch, r->goals, r->springs->goal_count);
    SS_ALLOC(scratch, r->goal_rotations, r->springs->goal_count);
    SS_ALLOC(scratch, r->gusts, count);
    SS_ALLOC(scratch, r->inverse_inertias, count);
    SS_ALLOC(scratch, r->spheres, r->controls->sphere_count);
    SS_ALLOC(scratch, r->pin_ends, 2 * r->springs->pin_count);
    r->sims[count] = (ss_body_sim){.turn = GLMS_QUAT_IDENTITY, .rotation = GLMS_MAT3_IDENTITY};
    for (size_t i = 0; i < count; i++)
        r->inverse_inertias[i] = glms_mat3_inv(r->springs->bodies[i].inertia);
    return SS_OK;
}

static bool is_finite(const run *r) {
    double sum = 0;
    for (size_t i = 0; i < r->springs->body_count; i++)
        for (int k = 0; k < 3; k++)
            sum += fabs(r->states[i].shift[k]) + fabs(r->states[i].turn[k]);
    return isfinite((float)(sum * r->springs->size));
}

ss_status ss_springs_advance(ss_job *job, const ss_springs *springs,
                             const ss_spring_controls *controls, double *state) {
    SS_SCRATCH(scratch);
    run r = {.springs = springs,
             .controls = controls,
             .kernels = ss_use_simd() ? &ss_simd_spring_kernels : &ss_scalar_spring_kernels};
    const size_t bytes = (springs->body_count + 1) * sizeof(ss_body_state);
    SS_TRY(prepare(scratch, &r));
    memcpy(r.states, state, bytes);
    size_t work = 0;
    for (r.tick = 0; r.tick < controls->tick_count; r.tick++) {
        place_pins(&r);
        for (size_t i = 0; i < springs->body_count && controls->wind; i++)
            r.gusts[i] = gust_at(&r, i);
        for (int substep = 1; substep <= springs->substeps; substep++) {
            r.share = (double)substep / springs->substeps;
            take_substep(&r);
            work += springs->body_count + SS_PACKET * springs->batch_count;
            if (work < POLL_WORK) continue;
            work = 0;
            SS_TRY(ss_job_poll(job));
        }
    }
    if (!is_finite(&r))
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the motion overflowed; check that the pins, wind, spheres and muscles are "
                       "in the model's units");
    memcpy(state, r.states, bytes);
    return SS_OK;
}

void ss_springs_start(const ss_springs *springs, const double *pins, double *state) {
    ss_body_state *states = (ss_body_state *)state;
    for (size_t i = 0; i <= springs->body_count; i++) {
        states[i] = (ss_body_state){.turn = {0, 0, 0, 1}};
        if (springs->pin_count && i < springs->body_count)
            ss_springs_place(springs, i, pins, &states[i]);
    }
    for (size_t i = 0; i < springs->pin_count; i++) {
        const size_t block = (size_t)springs->pins[i];
        ss_springs_place(springs, block, pins + 16 * i, &states[block]);
    }
}

void ss_springs_transforms(const ss_springs *springs, const double *before, const double *after,
                           double share, float *transforms) {
    for (size_t i = 0; i < springs->body_count; i++) {
        const ss_body_state pose = ss_pose_between((const ss_body_state *)before + i,
                                                   (const ss_body_state *)after + i, share);
        const mat3s rotation = glms_quat_mat3(ss_turn_of(&pose));
        const float *center = springs->centers[i].raw;
        float *matrix = transforms + 16 * i;
        for (size_t row = 0; row < 3; row++) {
            double offset = center[row] + pose.shift[row] * springs->size;
            for (size_t column = 0; column < 3; column++) {
                matrix[4 * row + column] = rotation.raw[column][row];
                offset -= (double)rotation.raw[column][row] * center[column];
            }
            matrix[4 * row + 3] = (float)offset;
            matrix[12 + row] = 0;
        }
        matrix[15] = 1;
    }
}
