// Keeps a block's points above the floor and out of the spheres, with Coulomb friction.
#include "spring/system.h"

enum { MAX_CONTACTS = SS_BODY_POINTS + 64, ROUNDS = 4 };

// In model sizes for each radian of the system's rate. A block that starts inside a collider leaves
// it at this speed, and is not shot out.
static const double ESCAPE_SPEED = 0.1;

typedef struct {
    vec3s lever, normal;
    vec3s drift; // Of the point, relative to the collider.
    float depth;
    float normal_impulse;
    vec3s tangent_impulse;
} contact;

typedef struct {
    const ss_body_sim *sim;
    float escape;
    float margin; // How far the corrections so far can have moved a point.
    int count;
    contact *items;
} contact_list;

static vec3s motion_at(vec3s lever, vec3s move, vec3s turn) {
    return v3_add(move, v3_cross(turn, lever));
}

static void add_contact(contact_list *list, vec3s lever, vec3s normal, float depth,
                        vec3s collider_drift) {
    if (list->count == MAX_CONTACTS) return;
    const vec3s drift =
        v3_sub(motion_at(lever, list->sim->drift, list->sim->drift_turn), collider_drift);
    const float undone = list->escape - v3_dot(drift, normal);
    list->items[list->count++] =
        (contact){.lever = lever, .normal = normal, .drift = drift, .depth = fminf(depth, undone)};
}

static void find_floor(const ss_springs *springs, const ss_rigid_body *body, contact_list *list) {
    double height = -springs->floor;
    for (int k = 0; k < 3; k++)
        height += springs->up[k] * (body->center.raw[k] + ss_shift_of(list->sim, k));
    if (height > body->reach + list->margin) return;
    const vec3s up = ss_narrow(springs->up);
    for (int i = 0; i < body->outer_count; i++) {
        const vec3s lever = glms_mat3_mulv(list->sim->rotation, body->points[i]);
        const float depth = (float)(-height - v3_dot(lever, up));
        if (depth > -list->margin) add_contact(list, lever, up, depth, GLMS_VEC3_ZERO);
    }
}

static void find_sphere(const ss_sphere *sphere, const ss_rigid_body *body, contact_list *list) {
    vec3s center = body->center;
    for (int k = 0; k < 3; k++)
        center.raw[k] += (float)(ss_shift_of(list->sim, k) - sphere->center[k]);
    const float near = sphere->radius + list->margin;
    if (v3_length(center) > near + body->reach) return;
    for (int i = 0; i < body->point_count; i++) {
        const vec3s lever = glms_mat3_mulv(list->sim->rotation, body->points[i]);
        const vec3s outward = v3_add(center, lever);
        const float distance = v3_length(outward);
        if (distance < near && distance > 0)
            add_contact(list, lever, glms_vec3_divs(outward, distance), sphere->radius - distance,
                        sphere->drift);
    }
}

// How far a unit impulse along `direction` moves the point that way.
static float mobility_of(const ss_body_sim *sim, vec3s lever, vec3s direction) {
    const vec3s about = v3_cross(lever, direction);
    return sim->inverse_mass + glms_mat3_rmc(about, sim->inverse_inertia, about);
}

static void apply(ss_body_sim *sim, vec3s lever, vec3s impulse) {
    const vec3s turn = glms_mat3_mulv(sim->inverse_inertia, v3_cross(lever, impulse));
    sim->delta = v3_madd(sim->delta, impulse, sim->inverse_mass);
    sim->delta_turn = v3_add(sim->delta_turn, turn);
}

static void solve_normal(contact *c, ss_body_sim *sim) {
    const float fixed = v3_dot(motion_at(c->lever, sim->delta, sim->delta_turn), c->normal);
    if (c->normal_impulse == 0 && fixed >= c->depth) return;
    const float normal_impulse =
        fmaxf(c->normal_impulse + (c->depth - fixed) / mobility_of(sim, c->lever, c->normal), 0);
    apply(sim, c->lever, v3_scale(c->normal, normal_impulse - c->normal_impulse));
    c->normal_impulse = normal_impulse;
}

static void solve_friction(contact *c, float friction, ss_body_sim *sim) {
    if (c->normal_impulse == 0 && v3_length2(c->tangent_impulse) == 0) return;
    const vec3s moved = v3_add(c->drift, motion_at(c->lever, sim->delta, sim->delta_turn));
    const vec3s slip = v3_reject(moved, c->normal);
    const float distance = v3_length(slip);
    if (distance == 0) return;
    const float mobility = mobility_of(sim, c->lever, glms_vec3_divs(slip, distance));
    vec3s tangent_impulse = v3_madd(c->tangent_impulse, slip, -1 / mobility);
    const float needed = v3_length(tangent_impulse), limit = friction * c->normal_impulse;
    if (needed > limit) tangent_impulse = v3_scale(tangent_impulse, limit / needed);
    apply(sim, c->lever, v3_sub(tangent_impulse, c->tangent_impulse));
    c->tangent_impulse = tangent_impulse;
}

void ss_springs_collide(const ss_springs *springs, const ss_sphere *spheres, size_t sphere_count,
                        const ss_rigid_body *body, ss_body_sim *sim) {
    contact contacts[MAX_CONTACTS];
    const double phase = springs->rate * springs->substep;
    contact_list list = {
        .sim = sim,
        .escape = (float)(ESCAPE_SPEED * phase),
        .margin = v3_length(sim->delta) + v3_length(sim->delta_turn) * body->reach +
                  (float)(phase * phase),
        .items = contacts,
    };
    find_floor(springs, body, &list);
    for (size_t i = 0; i < sphere_count; i++)
        find_sphere(&spheres[i], body, &list);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < list.count; i++)
            solve_normal(&contacts[i], sim);
        for (int i = 0; i < list.count; i++)
            solve_friction(&contacts[i], springs->friction, sim);
    }
}
