// Where neighbouring blocks are joined, and how stiffly in each direction.
#include "spring/system.h"

// The least moment of inertia, over mass times the squared arm of a joint. A square tile has 0.33.
static const float MIN_INERTIA = 0.25F;

static float extent_along(const ss_rigid_body *body, vec3s direction) {
    float extent = 0;
    for (int i = 0; i < body->outer_count; i++)
        extent = fmaxf(extent, v3_dot(body->points[i], direction));
    return extent;
}

static float facing_along(const ss_rigid_body *a, const ss_rigid_body *b, vec3s u, vec3s v) {
    return (glms_mat3_rmc(u, a->facing, v) + glms_mat3_rmc(u, b->facing, v)) / 2;
}

// Returns how flat the surface is across the joint: 1 for a sheet, and 0 for a tube.
static float choose_normal(const ss_rigid_body *a, const ss_rigid_body *b, vec3s along,
                           vec3s *normal) {
    const vec3s u = v3_tangent(along), v = v3_cross(along, u);
    const float difference = facing_along(a, b, u, u) - facing_along(a, b, v, v);
    const float mixed = 2 * facing_along(a, b, u, v);
    const float angle = atan2f(mixed, difference) / 2;
    *normal = v3_madd(v3_scale(u, cosf(angle)), v, sinf(angle));
    return fminf(hypotf(mixed, difference), 1);
}

static void place_hinge(const ss_rigid_body *a, const ss_rigid_body *b, ss_joint *joint) {
    const vec3s span = v3_sub(b->center, a->center);
    const float length = joint->length = v3_length(span);
    const vec3s along = joint->along = length > 1e-6F ? glms_vec3_divs(span, length) : GLMS_XUP;
    const float middle =
        (extent_along(a, along) + length - extent_along(b, glms_vec3_negate(along))) / 2;
    joint->share = length > 1e-6F ? glm_clamp_zo(middle / length) : 0.5F;
}

static void lengthen_arm(ss_rigid_body *body, float arm) {
    body->longest_arm = fmaxf(body->longest_arm, arm);
    body->gyration = fmaxf(body->gyration, 2 * MIN_INERTIA * arm * arm);
}

static void join(const ss_spring_input *input, ss_springs *springs, ss_joint *joint) {
    ss_rigid_body *a = &springs->bodies[joint->blocks[0]], *b = &springs->bodies[joint->blocks[1]];
    place_hinge(a, b, joint);
    float *stiffness = joint->stiffnesses;
    const float stretch = (float)input->stiffness, shear = (float)input->shear;
    if (joint->diagonal) {
        // A stiff diagonal would turn cloth into paper, which cannot drape.
        stiffness[SS_STRETCH] = stiffness[SS_SQUEEZE] = shear / 4;
        return;
    }
    lengthen_arm(a, joint->share * joint->length);
    lengthen_arm(b, (1 - joint->share) * joint->length);
    const float flatness = choose_normal(a, b, joint->along, &joint->normal);
    const float sheet = glm_smoothstep(0.4F, 0.7F, flatness), gap = fminf(stretch, shear);
    stiffness[SS_GAP] = gap;
    stiffness[SS_STRETCH] = stretch - gap;
    // Squeezed along its path, a joint buckles sideways: right for cloth, and not for a leg.
    stiffness[SS_SQUEEZE] = (stretch - gap) * sheet;
    stiffness[SS_STRUT] = (stretch - gap) * (1 - sheet);
    // A sheet gives sideways, but its blocks neither step out of it nor swivel freely within it.
    stiffness[SS_SLIDE] = shear - gap;
    stiffness[SS_STEP] = (shear - gap) * (1 - flatness) + (stretch - gap) * flatness;
    stiffness[SS_SWIVEL] = flatness * shear * fminf(a->gyration, b->gyration) / 2;
    // By default from 1, with which a limb holds up a body, to 0.001, with which a sheet drapes.
    stiffness[SS_BEND] = input->bending < 0 ? powf(0.001F, sheet) : (float)input->bending;
}

// A speck on a long arm, or a thread about its own axis, would spin faster than any substep can
// follow. This lifts the principal moments that are below the least, and leaves the others.
static void lift_small_moments(ss_rigid_body *body) {
    const float least = MIN_INERTIA * body->mass * body->longest_arm * body->longest_arm;
    const float unit = least + glms_mat3_trace(body->inertia);
    mat3s lift = glms_mat3_scale(body->inertia, 1 / unit);
    for (int k = 0; k < 3; k++)
        lift.raw[k][k] += least / unit;
    lift = ss_eighth_power(glms_mat3_scale(glms_mat3_inv(lift), least / unit));
    for (int k = 0; k < 3; k++)
        body->inertia.col[k] = v3_madd(body->inertia.col[k], lift.col[k], least);
}

void ss_springs_join_bodies(const ss_spring_input *input, ss_springs *springs, ss_joint *joints,
                            size_t count) {
    for (size_t i = 0; i < count; i++)
        join(input, springs, &joints[i]);
    for (size_t i = 0; i < springs->body_count; i++)
        lift_small_moments(&springs->bodies[i]);
}
