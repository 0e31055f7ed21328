// Keeps a block's points above the floor and out of the spheres, with Coulomb friction.
#include "spring/system.h"

enum { MOST_CONTACTS = SS_BODY_POINTS + 64, ROUNDS = 4 };

// In model sizes for each radian of the system's rate. A block that starts inside a collider leaves
// it at this speed, and is not shot out.
static const double escape_speed = 0.1;

typedef struct {
    vec3s lever, normal;
    vec3s drift; // Of the point, relative to the collider.
    float depth;
    float push;
    vec3s grip;
} contact;

typedef struct {
    const ss_mover *mover;
    float escape;
    float margin; // How far the fix so far can have moved a point.
    int count;
    contact *items;
} contact_list;

static vec3s motion_at(vec3s lever, vec3s move, vec3s turn) {
    return glms_vec3_add(move, glms_vec3_cross(turn, lever));
}

static void add_contact(contact_list *list, vec3s lever, vec3s normal, float depth,
                        vec3s collider_drift) {
    if (list->count == MOST_CONTACTS) return;
    const vec3s drift = glms_vec3_sub(motion_at(lever, list->mover->drift, list->mover->drift_turn),
                                      collider_drift);
    const float undone = list->escape - glms_vec3_dot(drift, normal);
    list->items[list->count++] =
        (contact){.lever = lever, .normal = normal, .drift = drift, .depth = fminf(depth, undone)};
}

static void find_floor(const ss_springs *springs, const ss_body *body, contact_list *list) {
    double height = -springs->floor;
    for (int k = 0; k < 3; k++)
        height += springs->up[k] * (body->center.raw[k] + ss_shift_of(list->mover, k));
    if (height > body->reach + list->margin) return;
    const vec3s up = ss_narrow(springs->up);
    for (int i = 0; i < body->outer_count; i++) {
        const vec3s lever = glms_mat3_mulv(list->mover->rotation, body->points[i]);
        const float depth = (float)(-height - glms_vec3_dot(lever, up));
        if (depth > -list->margin) add_contact(list, lever, up, depth, GLMS_VEC3_ZERO);
    }
}

static void find_sphere(const ss_sphere *sphere, const ss_body *body, contact_list *list) {
    vec3s center = body->center;
    for (int k = 0; k < 3; k++)
        center.raw[k] += (float)(ss_shift_of(list->mover, k) - sphere->center[k]);
    const float near = sphere->radius + list->margin;
    if (glms_vec3_norm(center) > near + body->reach) return;
    for (int i = 0; i < body->point_count; i++) {
        const vec3s lever = glms_mat3_mulv(list->mover->rotation, body->points[i]);
        const vec3s outward = glms_vec3_add(center, lever);
        const float distance = glms_vec3_norm(outward);
        if (distance < near && distance > 0)
            add_contact(list, lever, glms_vec3_divs(outward, distance), sphere->radius - distance,
                        sphere->drift);
    }
}

// How far a unit impulse along `direction` moves the point that way.
static float ease_of(const ss_mover *mover, vec3s lever, vec3s direction) {
    const vec3s about = glms_vec3_cross(lever, direction);
    return mover->inverse_mass + glms_mat3_rmc(about, mover->inverse_inertia, about);
}

static void apply(ss_mover *mover, vec3s lever, vec3s impulse) {
    const vec3s turn = glms_mat3_mulv(mover->inverse_inertia, glms_vec3_cross(lever, impulse));
    mover->fix = glms_vec3_muladds(impulse, mover->inverse_mass, mover->fix);
    mover->fix_turn = glms_vec3_add(mover->fix_turn, turn);
}

static void push_out(contact *c, ss_mover *mover) {
    const float fixed = glms_vec3_dot(motion_at(c->lever, mover->fix, mover->fix_turn), c->normal);
    if (c->push == 0 && fixed >= c->depth) return;
    const float push = fmaxf(c->push + (c->depth - fixed) / ease_of(mover, c->lever, c->normal), 0);
    apply(mover, c->lever, glms_vec3_scale(c->normal, push - c->push));
    c->push = push;
}

static void rub(contact *c, float friction, ss_mover *mover) {
    if (c->push == 0 && glms_vec3_norm2(c->grip) == 0) return;
    const vec3s moved = glms_vec3_add(c->drift, motion_at(c->lever, mover->fix, mover->fix_turn));
    const vec3s slip = glms_vec3_muladds(c->normal, -glms_vec3_dot(moved, c->normal), moved);
    const float distance = glms_vec3_norm(slip);
    if (distance == 0) return;
    const float ease = ease_of(mover, c->lever, glms_vec3_divs(slip, distance));
    vec3s grip = glms_vec3_muladds(slip, -1 / ease, c->grip);
    const float needed = glms_vec3_norm(grip), limit = friction * c->push;
    if (needed > limit) grip = glms_vec3_scale(grip, limit / needed);
    apply(mover, c->lever, glms_vec3_sub(grip, c->grip));
    c->grip = grip;
}

void ss_springs_collide(const ss_springs *springs, const ss_sphere *spheres, size_t sphere_count,
                        const ss_body *body, ss_mover *mover) {
    contact contacts[MOST_CONTACTS];
    const double phase = springs->rate * springs->substep;
    contact_list list = {
        .mover = mover,
        .escape = (float)(escape_speed * phase),
        .margin = glms_vec3_norm(mover->fix) + glms_vec3_norm(mover->fix_turn) * body->reach +
                  (float)(phase * phase),
        .items = contacts,
    };
    find_floor(springs, body, &list);
    for (size_t i = 0; i < sphere_count; i++)
        find_sphere(&spheres[i], body, &list);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < list.count; i++)
            push_out(&contacts[i], mover);
        for (int i = 0; i < list.count; i++)
            rub(&contacts[i], springs->friction, mover);
    }
}
