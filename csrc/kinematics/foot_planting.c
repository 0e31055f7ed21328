// The body moves first, so that each planted leg spans its foot with the bend that it has. A nearly
// straight knee would otherwise snap by many degrees for a slight change in length.
#include "kinematics/ik.h"
#include "kinematics/retarget_steps.h"

// How far a knee is meant to differ from the source's, and how far it may.
static const float EASY_BEND = 4 * GLM_PIf / 180, MOST_BEND = 7 * GLM_PIf / 180;
// Weights of squared errors, against 1 for how far the hips are from the feet's offsets. A leg's
// weight is SPAN_COST over the change in length that its knee takes up easily.
static const double TILT_COST = 0.15, SPAN_COST = 0.3, DAMPING = 1e-3;
enum { UNKNOWNS = 6, ROUNDS = 5 };

// The normal equations of a small shift and turn. The last column is their right side.
typedef struct {
    double rows[UNKNOWNS][UNKNOWNS + 1];
} equations;

// Asks that the point at `lever` moves by `distance` along `direction`.
static void add_row(equations *system, vec3s lever, vec3s direction, float distance,
                    double weight) {
    const vec3s moment = v3_cross(lever, direction);
    const double row[] = {direction.x, direction.y, direction.z, moment.x,
                          moment.y,    moment.z,    distance};
    for (int i = 0; i < UNKNOWNS; i++)
        for (int j = 0; j <= UNKNOWNS; j++)
            system->rows[i][j] += weight * row[i] * row[j];
}

// The matrix is positive definite, so elimination needs no pivoting.
static void solve(equations *system, vec3s *shift, vec3s *turn) {
    double(*rows)[UNKNOWNS + 1] = system->rows;
    for (int i = 0; i < UNKNOWNS; i++)
        for (int other = 0; other < UNKNOWNS; other++) {
            const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
            for (int j = i; j <= UNKNOWNS; j++)
                rows[other][j] -= factor * rows[i][j];
        }
    for (int i = 0; i < 3; i++) {
        shift->raw[i] = (float)(rows[i][UNKNOWNS] / rows[i][i]);
        turn->raw[i] = (float)(rows[i + 3][UNKNOWNS] / rows[i + 3][i + 3]);
    }
}

typedef struct {
    vec3s socket, offset, goal; // the socket and the goal are relative to the middle of the sockets
    float bend, span, leeway, hold;
    double weight;
} leg;

// Gauss-Newton, in which a leg that is still too far off weighs more in the next round.
static void fit_body(leg *legs, size_t count, vec3s *shift, versors *turn) {
    for (int round = 0; round < ROUNDS; round++) {
        equations system = {0};
        const vec3s tilt = q_log(*turn);
        for (int i = 0; i < 3; i++) {
            system.rows[i][i] = DAMPING;
            system.rows[i + 3][i + 3] = TILT_COST;
            system.rows[i + 3][UNKNOWNS] = -TILT_COST * tilt.raw[i];
        }
        for (leg *it = legs; it < legs + count; it++) {
            const vec3s lever = q_rotate(*turn, it->socket), socket = v3_add(lever, *shift);
            const vec3s lag = v3_sub(v3_add(it->socket, it->offset), socket);
            for (int i = 0; i < 3; i++)
                add_row(&system, lever, (vec3s){{i == 0, i == 1, i == 2}}, lag.raw[i], 1);
            const vec3s line = v3_sub(it->goal, socket);
            const float excess = v3_length(line) - it->span;
            if (round > 0) it->weight *= glm_clamp(fabsf(excess) / it->leeway, 1, 2);
            // This weight closes the share `hold` of the error, against the others' stiffness.
            const double stiffness = (double)count;
            const double weight =
                it->hold * it->weight * stiffness / (stiffness + (1 - it->hold) * it->weight);
            add_row(&system, lever, v3_unit(line), excess, weight);
        }
        vec3s step, twist;
        solve(&system, &step, &twist);
        *shift = v3_add(*shift, step);
        *turn = q_mul(q_exp(twist), *turn);
    }
}

void ss_plant_feet(const ss_retargeting *work, size_t frame) {
    const ss_target *target = work->target;
    const ss_posture posture = ss_posture_at(work, frame);
    const size_t feet = target->foot_count;
    const vec3s middle = work->source->path[frame];
    leg legs[SS_MOST_LIMBS];
    versors ankles[SS_MOST_LIMBS];
    for (size_t foot = 0; foot < feet; foot++) {
        const ss_limb_joints limb = target->limbs[foot];
        leg *it = &legs[foot];
        it->offset = work->offsets[frame * feet + foot];
        it->hold = work->holds[frame * feet + foot];
        it->socket = v3_sub(posture.places[limb.upper], middle);
        it->goal = v3_add(v3_sub(posture.places[limb.end], middle), it->offset);
        it->bend = ss_limb_bend(&posture, limb);
        it->span = ss_limb_span(&posture, limb, it->bend);
        it->leeway = fabsf(it->span - ss_limb_span(&posture, limb, it->bend + EASY_BEND)) + 1e-4F;
        it->weight = SPAN_COST / it->leeway;
        ankles[foot] = posture.turns[limb.end];
    }
    vec3s shift = {0};
    versors turn = SS_NO_TURN;
    fit_body(legs, feet, &shift, &turn);
    const vec3s lever = v3_sub(posture.places[0], middle);
    ss_turn_branch(&posture, 0, turn);
    ss_move_branch(&posture, 0, v3_add(shift, v3_sub(q_rotate(turn, lever), lever)));
    if (target->waist >= 0) ss_turn_branch(&posture, target->waist, q_inverse(turn));

    float lowest = 0;
    for (size_t foot = 0; foot < feet; foot++) {
        const ss_limb_joints limb = target->limbs[foot];
        const leg *it = &legs[foot];
        const vec3s wanted = v3_add(it->goal, middle), free = posture.places[limb.end];
        // A foot in the air heads for its goal as well, but need not change its knee to get there.
        const vec3s socket = posture.places[limb.upper];
        const vec3s aimed =
            v3_madd(socket, v3_unit(v3_sub(wanted, socket)), v3_distance(free, socket));
        ss_bend_limb(&posture, limb, target->hinges[foot], glms_vec3_lerp(aimed, wanted, it->hold),
                     it->bend - MOST_BEND, it->bend + MOST_BEND);
        ss_turn_branch(&posture, limb.end, q_mul(ankles[foot], q_inverse(posture.turns[limb.end])));
        lowest = fminf(lowest, ss_sole_height(target, &posture, foot));
    }
    ss_move_branch(&posture, 0, (vec3s){{0, -lowest, 0}});
}
