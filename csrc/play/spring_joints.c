// Where neighbouring blocks are joined, and how stiffly in each direction.
#include "play/spring_system.h"

#include "base/sort.h"

// The sides of a square are 0.71 of its diagonal.
static const float diagonal_ratio = 0.85F;

// Gyration over the squared arm of a joint. A square tile has 0.67.
static const float least_gyration = 0.5F;

static float extent_along(const ss_body *body, vec3s direction) {
    float extent = 0;
    for (int i = 0; i < body->outer_count; i++)
        extent = fmaxf(extent, glms_vec3_dot(body->points[i], direction));
    return extent;
}

static float facing_along(const ss_body *a, const ss_body *b, vec3s u, vec3s v) {
    return (glms_mat3_rmc(u, a->facing, v) + glms_mat3_rmc(u, b->facing, v)) / 2;
}

// Returns how flat the surface is across the joint: 1 for a sheet, and 0 for a tube.
static float choose_axes(const ss_body *a, const ss_body *b, vec3s along, mat3s *axes) {
    const vec3s other = fabsf(along.raw[0]) < 0.7F ? GLMS_XUP : GLMS_YUP;
    const vec3s u = glms_vec3_normalize(glms_vec3_cross(along, other));
    const vec3s v = glms_vec3_cross(along, u);
    const float difference = facing_along(a, b, u, u) - facing_along(a, b, v, v);
    const float mixed = 2 * facing_along(a, b, u, v);
    const float angle = atan2f(mixed, difference) / 2;
    axes->col[0] = along;
    axes->col[2] = glms_vec3_muladds(v, sinf(angle), glms_vec3_scale(u, cosf(angle)));
    axes->col[1] = glms_vec3_cross(axes->col[2], along);
    return fminf(hypotf(mixed, difference), 1);
}

// True if a neighbour of both blocks is clearly nearer to each than they are to one another.
static bool is_diagonal(const ss_springs *springs, const ss_keyed *pairs, size_t count,
                        const int32_t blocks[2]) {
    const vec3s a = springs->bodies[blocks[0]].center, b = springs->bodies[blocks[1]].center;
    const float limit = diagonal_ratio * glms_vec3_distance(a, b);
    const uint64_t from = (uint64_t)blocks[0], to = (uint64_t)blocks[1];
    for (size_t i = ss_search_keyed(pairs, count, from << 32);
         i < count && pairs[i].key >> 32 == from; i++) {
        const vec3s third = springs->bodies[pairs[i].value].center;
        if (glms_vec3_distance(a, third) >= limit || glms_vec3_distance(b, third) >= limit)
            continue;
        const uint64_t key = to << 32 | pairs[i].value;
        const size_t found = ss_search_keyed(pairs, count, key);
        if (found < count && pairs[found].key == key) return true;
    }
    return false;
}

// From 1, with which a limb holds up a body, to 0.001, with which a sheet drapes.
static float natural_bending(float flatness) {
    return powf(0.001F, glm_smoothstep(0.4F, 0.7F, flatness));
}

// A speck on a long arm would spin faster than any substep can follow.
static void spread_towards(ss_body *body, vec3s arm) {
    const float missing = least_gyration * glms_vec3_norm2(arm) - body->gyration;
    if (missing <= 0) return;
    body->gyration += missing;
    for (int k = 0; k < 3; k++)
        body->inertia.raw[k][k] += body->mass * missing;
}

static void join(const ss_spring_input *input, ss_springs *springs, bool diagonal,
                 ss_joint *joint) {
    ss_body *a = &springs->bodies[joint->blocks[0]], *b = &springs->bodies[joint->blocks[1]];
    const vec3s span = glms_vec3_sub(b->center, a->center);
    const float length = glms_vec3_norm(span);
    const vec3s along = length > 1e-6F ? glms_vec3_divs(span, length) : GLMS_XUP;
    const float middle =
        (extent_along(a, along) + length - extent_along(b, glms_vec3_negate(along))) / 2;
    joint->arms[0] = glms_vec3_scale(along, glm_clamp(middle, 0, length));
    joint->arms[1] = glms_vec3_sub(joint->arms[0], span);

    const float flatness = choose_axes(a, b, along, &joint->axes);
    const float stretch = (float)input->stiffness, shear = (float)input->shear;
    const float bending = input->bending < 0 ? natural_bending(flatness) : (float)input->bending;
    if (diagonal) {
        // A stiff diagonal would turn cloth into paper, which cannot drape.
        joint->linear = (vec3s){{shear / 4, 0, 0}};
        return;
    }
    spread_towards(a, joint->arms[0]);
    spread_towards(b, joint->arms[1]);
    // A sheet gives sideways, but its blocks neither step out of it nor swivel freely within it.
    const float swivel = flatness * shear * fminf(a->gyration, b->gyration) / 2;
    joint->linear = (vec3s){{stretch, shear, glm_lerp(shear, stretch, flatness)}};
    joint->angular = (vec3s){{bending, bending, bending + swivel}};
}

static ss_status join_all(ss_arena *scratch, const ss_spring_input *input, ss_springs *springs) {
    const size_t count = 2 * input->pair_count;
    ss_keyed *pairs;
    SS_ALLOC(scratch, pairs, count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t from = (uint32_t)input->pairs[i], to = (uint32_t)input->pairs[i ^ 1];
        pairs[i] = (ss_keyed){(uint64_t)from << 32 | to, to};
    }
    SS_TRY(ss_sort_keyed(pairs, count));
    for (size_t i = 0; i < count; i++) {
        const ss_joint joint = {.blocks = {(int32_t)(pairs[i].key >> 32), (int32_t)pairs[i].value}};
        if (joint.blocks[0] >= joint.blocks[1] || (i && pairs[i - 1].key == pairs[i].key)) continue;
        if (springs->bodies[joint.blocks[0]].pinned && springs->bodies[joint.blocks[1]].pinned)
            continue;
        ss_joint *added = &springs->joints[springs->joint_count++];
        *added = joint;
        join(input, springs, is_diagonal(springs, pairs, count, joint.blocks), added);
    }
    return SS_OK;
}

ss_status ss_springs_join_bodies(const ss_spring_input *input, ss_springs *springs) {
    ss_arena scratch = {0};
    const ss_status status = join_all(&scratch, input, springs);
    ss_arena_free(&scratch);
    return status;
}
