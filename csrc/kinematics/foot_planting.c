// The body moves first, so that each planted leg spans its foot with the bend that it has. A nearly
// straight knee would otherwise snap by many degrees for a slight change in length.
#include "kinematics/ik.h"
#include "kinematics/retarget_steps.h"

// How far a knee is meant to differ from the source's, and how far it may.
static const float EASY_BEND = 4 * GLM_PIf / 180, MOST_BEND = 7 * GLM_PIf / 180;
// Weights of squared errors, against 1 for how far the hips are from the feet's offsets. A leg's
// weight is SPAN_COST over the change in length that its knee takes up easily.
static const double TILT_COST = 0.15, SPAN_COST = 0.3, DAMPING = 1e-3;
// A small shift and turn of the body, and a twist at the waist, which four legs need as well.
enum { SHIFT = 0, TURN = 3, TWIST = 6, UNKNOWNS = 7, ROUNDS = 6 };

// The normal equations. The last column is their right side.
typedef struct {
    double rows[UNKNOWNS][UNKNOWNS + 1];
} equations;

// Places are relative to the middle of the legs' sockets.
typedef struct {
    vec3s shift;
    versors turn;
    float twist;
    vec3s waist, spine; // a point on the axis of the twist, and its direction
} body;

typedef struct {
    double weight;
    vec3s socket, offset, goal;
    float bend, span, leeway, hold;
    bool is_twisted;
} leg;

// Asks that a point moves by `distance` along `direction`. It is at `lever` from the middle, and a
// twist moves it along `twisting`.
static void add_row(equations *system, vec3s lever, vec3s twisting, vec3s direction, float distance,
                    double weight) {
    const vec3s moment = v3_cross(lever, direction);
    const double row[] = {direction.x,
                          direction.y,
                          direction.z,
                          moment.x,
                          moment.y,
                          moment.z,
                          v3_dot(twisting, direction),
                          distance};
    for (int i = 0; i < UNKNOWNS; i++)
        for (int j = 0; j <= UNKNOWNS; j++)
            system->rows[i][j] += weight * row[i] * row[j];
}

// The matrix is positive definite, so elimination needs no pivoting.
static void solve(equations *system, body *fit) {
    double(*rows)[UNKNOWNS + 1] = system->rows;
    for (int i = 0; i < UNKNOWNS; i++)
        for (int other = 0; other < UNKNOWNS; other++) {
            const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
            for (int j = i; j <= UNKNOWNS; j++)
                rows[other][j] -= factor * rows[i][j];
        }
    float steps[UNKNOWNS];
    for (int i = 0; i < UNKNOWNS; i++)
        steps[i] = (float)(rows[i][UNKNOWNS] / rows[i][i]);
    fit->shift = v3_add(fit->shift, (vec3s){{steps[SHIFT], steps[SHIFT + 1], steps[SHIFT + 2]}});
    fit->turn = q_mul(q_exp((vec3s){{steps[TURN], steps[TURN + 1], steps[TURN + 2]}}), fit->turn);
    fit->twist += steps[TWIST];
}

static void add_leg(equations *system, const body *fit, leg *it, double stiffness, bool reweighs) {
    const vec3s axis = v3_scale(fit->spine, it->is_twisted);
    const vec3s arm = q_rotate(q_exp(v3_scale(axis, fit->twist)), v3_sub(it->socket, fit->waist));
    const vec3s twisting = q_rotate(fit->turn, v3_cross(axis, arm));
    const vec3s lever = q_rotate(fit->turn, v3_add(fit->waist, arm));
    const vec3s socket = v3_add(lever, fit->shift);
    const vec3s lag = v3_sub(v3_add(it->socket, it->offset), socket);
    for (int i = 0; i < 3; i++)
        add_row(system, lever, twisting, (vec3s){{i == 0, i == 1, i == 2}}, lag.raw[i], 1);
    const vec3s line = v3_sub(it->goal, socket);
    const float excess = v3_length(line) - it->span;
    if (reweighs) it->weight *= glm_clamp(fabsf(excess) / it->leeway, 1, 2);
    // This weight closes the share `hold` of the error, against the stiffness of all else.
    const double weight =
        it->hold * it->weight * stiffness / (stiffness + (1 - it->hold) * it->weight);
    add_row(system, lever, twisting, v3_unit(line), excess, weight);
}

// Gauss-Newton, in which a leg that is still too far off weighs more in the next round.
static void fit_body(body *fit, leg *legs, size_t count) {
    for (int round = 0; round < ROUNDS; round++) {
        equations system = {0};
        const vec3s tilt = q_log(fit->turn);
        const float turned[] = {tilt.x, tilt.y, tilt.z, fit->twist};
        for (int i = 0; i < UNKNOWNS; i++) {
            system.rows[i][i] = i < TURN ? DAMPING : TILT_COST;
            if (i >= TURN) system.rows[i][UNKNOWNS] = -TILT_COST * turned[i - TURN];
        }
        for (size_t k = 0; k < count; k++)
            add_leg(&system, fit, &legs[k], (double)count, round > 0);
        solve(&system, fit);
    }
}

static void move_body(const ss_target *target, const ss_posture *posture, vec3s middle, leg *legs) {
    body fit = {.turn = SS_NO_TURN};
    if (target->waist >= 0) {
        fit.waist = v3_sub(posture->places[target->waist], middle);
        for (size_t foot = 0; foot < target->foot_count; foot++) {
            const int32_t upper = target->limbs[foot].upper;
            legs[foot].is_twisted =
                ss_is_in_branch(posture->count, posture->parents, upper, target->waist);
            fit.spine = v3_madd(fit.spine, legs[foot].socket, legs[foot].is_twisted);
        }
        fit.spine = v3_unit(fit.spine);
    }
    fit_body(&fit, legs, target->foot_count);
    const versors twist = q_exp(v3_scale(fit.spine, fit.twist));
    const vec3s lever = v3_sub(posture->places[0], middle);
    if (target->waist >= 0) ss_turn_branch(posture, target->waist, twist);
    ss_turn_branch(posture, 0, fit.turn);
    ss_move_branch(posture, 0, v3_add(fit.shift, v3_sub(q_rotate(fit.turn, lever), lever)));
    if (target->steady >= 0)
        ss_turn_branch(posture, target->steady, q_inverse(q_mul(fit.turn, twist)));
}

void ss_plant_feet(const ss_retargeting *work, size_t frame) {
    const ss_target *target = work->target;
    const ss_posture posture = ss_posture_at(work, frame);
    const size_t feet = target->foot_count;
    const vec3s middle = work->source->path[frame];
    leg legs[SS_MOST_LIMBS] = {0};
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
    move_body(target, &posture, middle, legs);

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
