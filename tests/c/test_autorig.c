#include "harness.h"

#include "autorig/reeb.h"
#include "bake/bake.h"
#include "bake/landmarks.h"

enum { ALONG = 48, AROUND = 10 };

// A ring of radius 1 in the plane of x and y, or a part of one with open ends.
static ss_source tube(ss_arena *arena, float share) {
    vec3s *vertices = test_alloc(arena, (size_t)ALONG * AROUND, sizeof *vertices);
    uint32_t *faces = test_alloc(arena, (size_t)6 * ALONG * AROUND, sizeof *faces), *next = faces;
    for (uint32_t i = 0; i < ALONG; i++) {
        for (uint32_t k = 0; k < AROUND; k++) {
            const float u = 2 * GLM_PIf * share * (float)i / ALONG;
            const float v = 2 * GLM_PIf * (float)k / AROUND, reach = 1 + 0.15F * cosf(v);
            vertices[i * AROUND + k] = (vec3s){{reach * cosf(u), reach * sinf(u), 0.15F * sinf(v)}};
            if (share < 1 && i == ALONG - 1) continue;
            const uint32_t here = i * AROUND, there = (i + 1) % ALONG * AROUND,
                           on = (k + 1) % AROUND;
            const uint32_t quad[] = {here + k, there + k,  there + on,
                                     here + k, there + on, here + on};
            for (int corner = 0; corner < 6; corner++)
                *next++ = quad[corner];
        }
    }
    return (ss_source){(size_t)ALONG * AROUND, (size_t)(next - faces) / 3, .vertices = vertices,
                       .faces = faces};
}

static void check_sound(const ss_autorig_input *input, const ss_autorig *rig) {
    for (size_t j = 0; j < rig->joint_count; j++) {
        CHECK(rig->parents[j] < (int32_t)j && (rig->parents[j] < 0) == (j == 0));
        CHECK(glms_vec3_isvalid(rig->joints[j]) && glms_vec3_isvalid(rig->tips[j]));
        const vec3s *axes = rig->axes + 3 * j;
        CHECK_NEAR(v3_dot(v3_cross(axes[0], axes[1]), axes[2]), 1, 1e-4);
    }
    for (size_t v = 0; v < input->source.vertex_count; v++)
        CHECK(rig->labels[v] >= -1 && rig->labels[v] < (int32_t)rig->joint_count);
}

TEST(the_reeb_graph_of_a_ring_has_one_loop_and_that_of_an_arc_none) {
    for (size_t closed = 0; closed < 2; closed++) {
        const ss_autorig_input input = {.source = tube(arena, closed ? 1 : 0.7F)};
        ss_coarse coarse;
        ss_body body;
        ss_extremities found;
        float *heights;
        ss_reeb reeb;
        CHECK_OK(ss_sample_coarsely(job, arena, &input, &coarse));
        CHECK_OK(ss_join_body(job, arena, &coarse, &body));
        CHECK_OK(ss_find_extremities(job, arena, &body, &input, &found));
        CHECK_OK(ss_solve_harmonic(job, arena, &body, &found, &heights));
        CHECK(found.count == 1);
        CHECK_NEAR(heights[found.ends[0].surfel], found.size, 0.05 * found.size);
        CHECK_OK(ss_build_reeb(job, arena, &body, &found, heights, &reeb));
        CHECK_OK(ss_filter_reeb(arena, &reeb, found.size));
        CHECK(reeb.branch_count == 1 + 2 * closed);
    }
}

// Points on capsules, in a T-pose along x, or with the arms against the sides.
static ss_autorig_input puppet(ss_arena *arena, size_t count, bool is_lowered) {
    const float x = is_lowered ? 0.25F : 0.8F, y = is_lowered ? 0.75F : 1.4F;
    const struct {
        vec3s from, to;
        float radius;
    } parts[] = {{{{0, 0.95F, 0}}, {{0, 1.35F, 0}}, 0.15F},
                 {{{0, 1.62F, 0}}, {{0, 1.68F, 0}}, 0.12F},
                 {{{0.18F, 1.4F, 0}}, {{x, y, 0}}, 0.06F},
                 {{{0.1F, 0.9F, 0}}, {{0.14F, 0.05F, 0}}, 0.08F}};
    vec3s *places = test_alloc(arena, count, sizeof *places);
    ss_rgb *colors = test_alloc(arena, count, sizeof *colors);
    for (size_t k = 0; k < count; k++) {
        const size_t part = (size_t[]){0, 0, 0, 1, 2, 2, 3, 3, 3, 3}[k / 2 % 10];
        const vec3s near = v3_madd(
            glms_vec3_lerp(parts[part].from, parts[part].to, 1.2F * test_random_float() - 0.1F),
            v3_on_spiral((int)(test_random() % 999), 999), parts[part].radius);
        const vec3s core = v3_on_segment(near, parts[part].from, parts[part].to);
        places[k] = v3_madd(core, v3_unit(v3_sub(near, core)), parts[part].radius);
        places[k].x *= k % 2 ? -1 : 1;
        colors[k].raw[0] = (uint8_t)(60 * part);
    }
    return (ss_autorig_input){
        .source = {count, .vertices = places}, .colors = colors, .kind = SS_ANY_KIND};
}

TEST(extra_limbs_on_an_auto_rig_end_where_they_are_asked_for) {
    ss_autorig_input input = puppet(arena, 6000, false);
    input.added = input.source.vertices, input.added_count = 6;
    ss_autorig rig;
    CHECK_OK(ss_auto_rig(job, arena, &input, &rig));
    CHECK(rig.kind == SS_BIPED);
    check_sound(&input, &rig);
    for (size_t k = 0; k < input.added_count; k++) {
        float least = INFINITY;
        for (size_t j = 0; j < rig.joint_count; j++)
            least = glm_min(least, v3_distance(rig.tips[j], input.added[k]));
        CHECK(least < 0.03F || rig.is_known[k]);
    }
}

// The search allocates nothing, so a skeleton that is given reaches most allocations sooner.
TEST(the_parts_of_an_auto_rig_give_up_cleanly_at_every_allocation) {
    ss_autorig_input input = puppet(arena, 1500, true);
    ss_autorig found;
    input.kind = SS_BIPED;
    CHECK_OK(ss_auto_rig(job, arena, &input, &found));
    check_sound(&input, &found);
    input.joint_count = found.joint_count, input.parents = found.parents;
    input.joints = found.joints, input.tips = found.tips;
    ss_status status = SS_NO_MEMORY;
    int allowed = 0;
    for (; status == SS_NO_MEMORY; allowed++) {
        ss_arena own = {0};
        ss_autorig rig;
        test_fail_allocation(allowed);
        status = ss_auto_rig(job, &own, &input, &rig);
        ss_arena_free(&own);
    }
    CHECK_OK(status);
    CHECK(allowed > 10);
}

TEST(an_auto_rig_of_noise_is_sound_or_is_refused) {
    enum { VERTICES = 400, FACES = 60 };
    int rigged = 0;
    for (int round = 0; round < 12; round++) {
        vec3s vertices[VERTICES];
        uint32_t faces[3 * FACES];
        for (int v = 0; v < VERTICES; v++)
            for (int axis = 0; axis < 3; axis++)
                vertices[v].raw[axis] = test_random_float() * (axis < round % 4 ? 0.1F : 1);
        for (int corner = 0; corner < 3 * FACES; corner++)
            faces[corner] = test_random() % (round % 2 ? VERTICES : 30);
        const ss_autorig_input input = {
            .source = {VERTICES, round % 3 ? 0 : FACES, .vertices = vertices, .faces = faces},
            .kind = round % 4 ? SS_PLAIN_SHAPE : SS_ANY_KIND,
            .added = vertices,
            .added_count = round % 2 ? 12 : 0};
        ss_autorig rig;
        const ss_status status = ss_auto_rig(job, arena, &input, &rig);
        CHECK(status == SS_OK || status == SS_BAD_INPUT);
        if (status == SS_OK) check_sound(&input, &rig), rigged++;
        ss_arena_free(arena);
    }
    CHECK(rigged > 3);
}

static bool count_down(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return (*(int *)context)-- > 0;
}

// As points, which are quick.
TEST(an_auto_rig_gives_up_cleanly_at_every_allocation_and_poll) {
    ss_autorig_input input = {.source = tube(arena, 0.5F)};
    input.source.face_count = 0;
    vec3s normals[ALONG * AROUND];
    for (size_t v = 0; v < input.source.vertex_count; v++) {
        const vec3s place = input.source.vertices[v];
        normals[v] = v3_unit(v3_sub(place, v3_unit((vec3s){{place.x, place.y, 0}})));
    }
    input.normals = normals;
    for (int cancelling = 0; cancelling < 2; cancelling++) {
        const ss_status failure = cancelling ? SS_CANCELLED : SS_NO_MEMORY;
        ss_status status = failure;
        int allowed = 0;
        for (; status == failure; allowed++) {
            int left = cancelling ? allowed : INT32_MAX;
            ss_arena own = {0};
            ss_autorig rig;
            test_fail_allocation(cancelling ? -1 : allowed);
            *job = (ss_job){.progress = count_down, .context = &left};
            status = ss_auto_rig(job, &own, &input, &rig);
            if (status == SS_OK) check_sound(&input, &rig);
            ss_arena_free(&own);
        }
        CHECK_OK(status);
        CHECK(allowed > 10);
    }
}

TEST(landmarks_of_an_auto_rig_label_what_lies_between_vertices) {
    enum { SIDE = 20, COUNT = SIDE * SIDE };
    vec3s positions[COUNT], normals[COUNT];
    int32_t labels[COUNT];
    float margins[COUNT];
    for (int k = 0; k < COUNT; k++) {
        const int row = k / SIDE, column = k % SIDE;
        positions[k] = (vec3s){{((float)column + 0.5F) / SIDE, ((float)row + 0.5F) / SIDE, 0}};
        normals[k] = (vec3s){{0, 0, 1}};
        labels[k] = column >= 6 && column < 10 ? 7 : 0;
        margins[k] = fabsf(fabsf(positions[k].x - 0.4F) - 0.1F);
    }
    const struct ss_landmarks landmarks = {COUNT, positions, normals, labels, margins, 1.0 / SIDE};
    const vec3s corners[] = {{{0, 0, 0}}, {{1, 0, 0}}, {{0, 1, 0}}};
    const ss_bake_input input = {
        .source = {3, 1, .vertices = corners, .faces = (uint32_t[]){0, 1, 2}},
        .spacing = 0.01,
        .hardness = {.vertex_labels = (int32_t[3]){0}, .landmarks = &landmarks}};
    ss_baked baked;
    CHECK_OK(ss_bake_samples(job, arena, &input, &baked));
    for (size_t i = 0; i < baked.count; i++) {
        const float off = fabsf(baked.positions[i].x - 0.4F);
        if (fabsf(off - 0.1F) > 0.015F) CHECK(baked.labels[i] == (off < 0.1F ? 7 : 0));
    }
}
