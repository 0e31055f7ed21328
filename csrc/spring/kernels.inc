// The XPBD spring constraints, as SS_KERNELS, for the lanes that were included before this. Each is
// solved implicitly, one direction at a time, so it is stable at any stiffness. Every force is the
// gradient of an energy, so none can add energy.
#include "spring/system.h"

// Shares of critical damping. A leg's is low, since damping adds to the error in its stretch.
static const float HINGE_DAMPING = 0.3F, LEG_DAMPING = 0.1F, GOAL_DAMPING = 0.7F;

// The bodies at one end of some springs.
typedef struct {
    lanes4 turn;
    lanes3 shift, shift_rest, drift, drift_turn, delta, delta_turn;
    lanes inverse_mass;
    lanes3 inverse_inertia[3];
} end;

// One direction of a spring. It lengthens by `along` times the second end's move less the first's,
// plus `about_b` times the second's turn, less `about_a` times the first's.
typedef struct {
    lanes3 along, about_a, about_b;
} row;

#define GATHER(field) l4_gather(&sims->field, sizeof *sims, blocks, sizeof *blocks)

SS_LANE_FN end gather(const ss_body_sim *sims, const uint32_t *blocks) {
    return (end){GATHER(turn),
                 GATHER(shift).v,
                 GATHER(shift_rest).v,
                 GATHER(drift).v,
                 GATHER(drift_turn).v,
                 GATHER(delta).v,
                 GATHER(delta_turn).v,
                 GATHER(inverse_mass).v.x,
                 {GATHER(inverse_inertia.col[0]).v, GATHER(inverse_inertia.col[1]).v,
                  GATHER(inverse_inertia.col[2]).v}};
}

SS_LANE_FN void scatter(ss_body_sim *sims, const uint32_t *blocks, const end *e) {
    vec3s deltas[SS_LANES], turns[SS_LANES];
    l3_store((float *)deltas, e->delta);
    l3_store((float *)turns, e->delta_turn);
    for (size_t lane = 0; lane < SS_LANES; lane++) {
        sims[blocks[lane]].delta = deltas[lane];
        sims[blocks[lane]].delta_turn = turns[lane];
    }
}

// What a turn adds to `v`: exactly nothing at rest, so that a model at rest feels no force.
SS_LANE_FN lanes3 swing_of(lanes4 turn, lanes3 v) {
    return l3_scale(l3_cross(turn.v, l3_cross_plus(turn.v, v, l3_scale(v, turn.w))), l_all(2));
}

SS_LANE_FN lanes3 turned(lanes4 turn, lanes3 v) {
    return l3_add(v, swing_of(turn, v));
}

// The shortest rotation from one turn to another.
SS_LANE_FN lanes4 turn_between(lanes4 from, lanes4 to) {
    const lanes3 v = l3_sub(l3_scale(to.v, from.w), l3_scale(from.v, to.w));
    const lanes w = l3_dot_plus(from.v, to.v, from.w * to.w);
    const lanes sign = l_signed_by(l_all(1), w);
    return (lanes4){l3_scale(l3_cross_plus(from.v, to.v, v), sign), w * sign};
}

// Axis times angle, by Cusa's formula: within 0.3% up to a right angle, and 5% beyond.
SS_LANE_FN lanes3 rotation_vector(lanes4 turn) {
    return l3_scale(turn.v, 6.F / (2.F + turn.w));
}

SS_LANE_FN lanes3 shift_between(const end *a, const end *b) {
    return l3_add(l3_sub(b->shift, a->shift), l3_sub(b->shift_rest, a->shift_rest));
}

SS_LANE_FN lanes3 inverse_inertia_times(const end *e, lanes3 v) {
    const lanes3 *columns = e->inverse_inertia;
    return l3_madd(l3_madd(l3_scale(columns[0], v.x), columns[1], v.y), columns[2], v.z);
}

SS_LANE_FN lanes change_of(const row *r, lanes3 move_a, lanes3 turn_a, lanes3 move_b,
                           lanes3 turn_b) {
    return l3_dot_plus(r->along, l3_sub(move_b, move_a),
                       l3_dot(r->about_b, turn_b) - l3_dot(r->about_a, turn_a));
}

// The spring is `error` too long, and has one stiffness when stretched and one when squeezed.
SS_LANE_FN void solve_row(const row *r, lanes error, lanes stretched, lanes squeezed,
                          float damping_ratio, end *a, end *b) {
    if (!l_above(stretched + squeezed, l_all(0))) return;
    const lanes3 turn_a = inverse_inertia_times(a, r->about_a);
    const lanes3 turn_b = inverse_inertia_times(b, r->about_b);
    const lanes mobility = l3_dot(r->along, r->along) * (a->inverse_mass + b->inverse_mass) +
                           l3_dot_plus(r->about_a, turn_a, l3_dot(r->about_b, turn_b)) + 1e-12F;
    const lanes drift = change_of(r, a->drift, a->drift_turn, b->drift, b->drift_turn);
    const lanes delta = change_of(r, a->delta, a->delta_turn, b->delta, b->delta_turn);
    const lanes stiffness = l_if_above(error + delta, l_all(0), stretched, squeezed);
    const lanes damping = 2 * damping_ratio * l_sqrt(stiffness / mobility);
    const lanes impulse = (stiffness * (error + delta) + damping * (drift + delta)) /
                          (1.F + (stiffness + damping) * mobility);
    a->delta = l3_madd(a->delta, r->along, impulse * a->inverse_mass);
    b->delta = l3_madd(b->delta, r->along, -impulse * b->inverse_mass);
    a->delta_turn = l3_madd(a->delta_turn, turn_a, impulse);
    b->delta_turn = l3_madd(b->delta_turn, turn_b, -impulse);
}

// Pulls two bodies together along `axis`, at the point where both levers end.
SS_LANE_FN void solve_linear(lanes3 axis, const lanes3 levers[2], lanes error, lanes stretched,
                             lanes squeezed, float damping_ratio, end *a, end *b) {
    const row r = {axis, l3_cross(levers[0], axis), l3_cross(levers[1], axis)};
    solve_row(&r, error, stretched, squeezed, damping_ratio, a, b);
}

SS_LANE_FN void solve_angular(lanes3 axis, lanes angle, lanes stiffness, float damping_ratio,
                              end *a, end *b) {
    solve_row(&(row){.about_a = axis, .about_b = axis}, angle, stiffness, stiffness, damping_ratio,
              a, b);
}

// Closes a gap, equally stiffly in all directions.
SS_LANE_FN void solve_point(const lanes3 axes[3], const lanes3 levers[2], lanes3 gap,
                            lanes stiffness, float damping_ratio, end *a, end *b) {
    for (int k = 0; k < 3; k++)
        solve_linear(axes[k], levers, l3_dot(axes[k], gap), stiffness, stiffness, damping_ratio, a,
                     b);
}

// Undoes a bend, equally stiffly about all axes.
SS_LANE_FN void solve_rotation(const lanes3 axes[3], lanes4 bend, lanes stiffness,
                               float damping_ratio, end *a, end *b) {
    const lanes3 rotation = rotation_vector(bend);
    for (int k = 0; k < 3; k++)
        solve_angular(axes[k], l3_dot(axes[k], rotation), stiffness, damping_ratio, a, b);
}

// One body's side of some joints, as they now stand.
typedef struct {
    lanes share;      // Of the joint's length, and of its stiffness.
    lanes3 along;     // The joint's direction, as this body carries it.
    lanes3 levers[2]; // From both centres to the other body's side of the hinge.
} side;

typedef struct {
    side sides[2];
    lanes length;
    lanes3 gap; // From the first side of the hinge to the second.
} hinge;

#define STIFFNESS(spring) l_load(batch->stiffnesses[spring] + lane)

SS_LANE_FN hinge hinge_of(const ss_joint_batch *batch, size_t lane, const end *a, const end *b) {
    const lanes length = l_load(batch->length + lane), share = l_load(batch->share + lane);
    const lanes reach_a = share * length, reach_b = reach_a - length;
    const lanes3 along = unpack3(batch->along, lane);
    const lanes3 swing_a = swing_of(a->turn, along), swing_b = swing_of(b->turn, along);
    const lanes3 along_a = l3_add(along, swing_a), along_b = l3_add(along, swing_b);
    const lanes3 arm_a = l3_scale(along_a, reach_a), arm_b = l3_scale(along_b, reach_b);
    const lanes3 gap = l3_madd(l3_madd(shift_between(a, b), swing_a, -reach_a), swing_b, reach_b);
    return (hinge){{{share, along_a, {l3_add(arm_a, gap), arm_b}},
                    {1.F - share, along_b, {arm_a, l3_sub(arm_b, gap)}}},
                   length,
                   gap};
}

// Stretch is measured on the two legs of the path from one centre, through the gap, to the other.
// Folding leaves them alone, and they are never shorter than the straight way, so bodies gain no
// length by turning their softer sides to the load.
SS_LANE_FN void solve_legs(const ss_joint_batch *batch, size_t lane, const hinge *h, end *a,
                           end *b) {
    for (const side *s = h->sides; s < h->sides + 2; s++) {
        const lanes3 leg = l3_madd(h->gap, s->along, h->length);
        const lanes length = l_sqrt(l3_dot_plus(leg, leg, l_all(1e-30F)));
        const lanes growth = l3_dot(h->gap, l3_madd(leg, s->along, h->length));
        solve_linear(l3_scale(leg, 1.F / length), s->levers, growth / (length + h->length),
                     s->share * STIFFNESS(SS_STRETCH), s->share * STIFFNESS(SS_SQUEEZE),
                     LEG_DAMPING, a, b);
    }
}

// Closes the gap along an axis that one side carries.
SS_LANE_FN void solve_axis(const hinge *h, const side *s, lanes3 axis, lanes stretched,
                           lanes squeezed, end *a, end *b) {
    solve_linear(axis, s->levers, l3_dot(axis, h->gap), s->share * stretched, s->share * squeezed,
                 LEG_DAMPING, a, b);
}

// The springs that a diagonal lacks.
SS_LANE_FN void solve_hinge(const ss_joint_batch *batch, size_t lane, const hinge *h, end *a,
                            end *b) {
    const lanes3 normal = unpack3(batch->normal, lane), along = h->sides[0].along;
    const lanes3 normals[2] = {turned(a->turn, normal), turned(b->turn, normal)};
    const lanes3 axes[3] = {along, l3_cross(normals[0], along), normals[0]};
    const lanes4 bend = turn_between(a->turn, b->turn);
    solve_rotation(axes, bend, STIFFNESS(SS_BEND), HINGE_DAMPING, a, b);
    solve_angular(l3_cross_plus(bend.v, normals[0], l3_scale(normals[0], bend.w)),
                  2.F * l3_dot(bend.v, normals[0]), STIFFNESS(SS_SWIVEL), HINGE_DAMPING, a, b);
    const lanes3 to_middle[2] = {l3_madd(h->sides[0].levers[0], h->gap, l_all(-0.5F)),
                                 l3_madd(h->sides[1].levers[1], h->gap, l_all(0.5F))};
    solve_point(axes, to_middle, h->gap, STIFFNESS(SS_GAP), HINGE_DAMPING, a, b);
    for (int k = 0; k < 2; k++) {
        const side *s = &h->sides[k];
        const lanes slide = STIFFNESS(SS_SLIDE), step = STIFFNESS(SS_STEP);
        solve_axis(h, s, s->along, l_all(0), STIFFNESS(SS_STRUT), a, b);
        solve_axis(h, s, l3_cross(normals[k], s->along), slide, slide, a, b);
        solve_axis(h, s, normals[k], step, step, a, b);
    }
}

SS_KERNEL void solve_joints(const ss_joint_batch *batches, size_t count, ss_body_sim *sims) {
    for (const ss_joint_batch *batch = batches; batch < batches + count; batch++)
        for (size_t lane = 0; lane < batch->count; lane += SS_LANES) {
            end a = gather(sims, batch->blocks[0] + lane);
            end b = gather(sims, batch->blocks[1] + lane);
            const hinge h = hinge_of(batch, lane, &a, &b);
            if (!batch->diagonal) solve_hinge(batch, lane, &h, &a, &b);
            solve_legs(batch, lane, &h, &a, &b);
            scatter(sims, batch->blocks[0] + lane, &a);
            scatter(sims, batch->blocks[1] + lane, &b);
        }
}

SS_KERNEL void solve_goals(const ss_goal *goals, size_t count, uint32_t carrier,
                           ss_body_sim *sims) {
    uint32_t carriers[SS_LANES], blocks[SS_LANES];
    for (size_t lane = 0; lane < SS_LANES; lane++)
        carriers[lane] = carrier;
    end a = gather(sims, carriers);
    const lanes3 axes[3] = {turned(a.turn, l3_all(GLM_XUP)), turned(a.turn, l3_all(GLM_YUP)),
                            turned(a.turn, l3_all(GLM_ZUP))};
    for (const ss_goal *goal = goals; goal < goals + count; goal += SS_LANES) {
        for (size_t lane = 0; lane < SS_LANES; lane++)
            blocks[lane] = goal[lane].block;
        end b = gather(sims, blocks);
        const lanes4 offset = l4_load(&goal->offset, sizeof *goal);
        const lanes4 arm = l4_load(&goal->arm, sizeof *goal);
        const lanes linear = offset.w, angular = arm.w;
        const lanes3 place = l3_add(arm.v, offset.v), swing = swing_of(a.turn, place);
        const lanes3 gap = l3_sub(shift_between(&a, &b), l3_add(offset.v, swing));
        const lanes3 levers[2] = {l3_add(place, swing)};
        const lanes4 bend = turn_between(l4_load(&goal->turn, sizeof *goal), b.turn);
        solve_point(axes, levers, gap, linear, GOAL_DAMPING, &a, &b);
        solve_rotation(axes, bend, angular, GOAL_DAMPING, &a, &b);
        scatter(sims, blocks, &b);
    }
}

const ss_spring_kernels SS_KERNELS = {solve_joints, solve_goals};
