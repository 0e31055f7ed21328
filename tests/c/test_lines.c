// The assembling line and the animation line, end to end.
#include "models.h"

TEST(a_painted_cloth_bakes_and_plays) {
    const ss_bake_input input = painted_cloth(arena);
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    CHECK(baked.blocks.count == 36 && baked.features.count == 36 &&
          baked.features.face_count == 25);
    const ss_model model = model_of(&baked);
    const size_t made = play(job, arena, &model, ss_cpu_backend, SS_MAX_BUDGET);
    CHECK(made > baked.count);
    CHECK(play(job, arena, &model, ss_cpu_backend, 1000) > 0);
}

// Vertices on a coarse lattice make every tie and degeneracy that the exact tests must settle.
TEST(triangle_soup_bakes_and_plays) {
    enum { VERTICES = 24, FACES = 40 };
    for (int round = 0; round < 150; round++) {
        vec3s vertices[VERTICES];
        int32_t labels[VERTICES];
        uint8_t colors[VERTICES][4];
        uint32_t faces[3 * FACES];
        for (int v = 0; v < VERTICES; v++) {
            for (int axis = 0; axis < 3; axis++) {
                vertices[v].raw[axis] =
                    (float)(test_random() % 9) / (axis == 2 && round % 5 == 0 ? 512 : 8);
                colors[v][axis] = test_random() % 256;
            }
            colors[v][3] = 255;
            labels[v] = v < 4 ? v : (int32_t)(test_random() % 4) - 1;
        }
        for (int corner = 0; corner < 3 * FACES; corner++)
            faces[corner] = test_random() % (round % 2 ? VERTICES : 8);
        ss_bake_input input = {.source = {VERTICES, FACES, .vertices = vertices, .faces = faces},
                               .spacing = 0.25 / (1 + round % 3),
                               .hardness.vertex_labels = labels,
                               .with_weights = true};
        if (round % 4 == 0) input.hardness = (ss_map){.vertex_colors = colors[0]};
        ss_baked baked;
        CHECK_OK(ss_bake(job, arena, &input, &baked));
        const ss_model model = model_of(&baked);
        play(job, arena, &model, ss_cpu_backend, 20000);
        ss_arena_free(arena);
    }
}

static bool count_down(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return (*(int *)context)-- > 0;
}

TEST(a_bake_can_be_cancelled_at_every_poll) {
    ss_bake_input input = painted_cloth(arena);
    input.count = 3000;
    ss_status status = SS_CANCELLED;
    int allowed = 0;
    for (; status == SS_CANCELLED; allowed++) {
        int left = allowed;
        ss_arena own = {0};
        ss_baked baked;
        status = ss_bake(&(ss_job){.progress = count_down, .context = &left}, &own, &input, &baked);
        ss_arena_free(&own);
    }
    CHECK(status == SS_OK && allowed > 20);
}

TEST(a_bake_gives_up_cleanly_at_every_allocation) {
    ss_bake_input input = painted_cloth(arena);
    input.count = 1000;
    for (int whole = 0; whole < 2; whole++) {
        ss_status status = SS_NO_MEMORY;
        long allowed = 0;
        for (; status == SS_NO_MEMORY; allowed++) {
            ss_arena own = {0};
            ss_baked baked;
            test_fail_allocation(allowed);
            status = (whole ? ss_bake : ss_bake_samples)(job, &own, &input, &baked);
            ss_arena_free(&own);
        }
        CHECK(status == SS_OK && allowed > (whole ? 200 : 40));
    }
}

// A tetrahedron of noisy alpha, which emits, inside its inverted hull.
TEST(a_cut_mesh_in_a_hull_survives_every_failed_allocation) {
    enum { SIZE = 16 };
    static const uint32_t faces[] = {0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2,
                                     4, 6, 5, 4, 5, 7, 4, 7, 6, 5, 6, 7};
    static const uint32_t face_materials[] = {0, 0, 0, 0, 1, 1, 1, 1};
    static const vec2s uvs[8] = {{{0, 0}}, {{1, 0}}, {{0, 1}}, {{2, 2}}};
    static const int32_t labels[8] = {0, 1, SS_SOFT, SS_SOFT};
    vec3s vertices[8] = {{{1, 1, 1}}, {{1, -1, -1}}, {{-1, 1, -1}}, {{-1, -1, 1}}};
    for (int v = 0; v < 4; v++)
        vertices[4 + v] = v3_scale(vertices[v], 1.05F);
    uint8_t pixels[4 * SIZE * SIZE];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = test_random() % 256;
    const ss_texture_map map = {{pixels, SIZE, SIZE}, {SS_MIRROR}, {{1, 0, 0}, {0, 1, 0}}};
    const ss_material materials[] = {
        {.texture = map, .emission = {1}, .emission_texture = map, .alpha = map, .cutoff = 100},
        {.single_sided = true}};
    const ss_bake_input input = {.source = {8, 8, 2, vertices, faces, .uvs.rows = uvs,
                                            .materials = materials,
                                            .face_materials = face_materials},
                                 .count = 1500,
                                 .hardness.vertex_labels = labels,
                                 .with_weights = true};
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    CHECK(baked.left_out.cut_triangles == 4 && baked.left_out.hull_triangles == 4);
    const ss_model model = model_of(&baked);
    CHECK(play(job, arena, &model, ss_cpu_backend, SS_MAX_BUDGET) > 0);
    CHECK_EACH_ALLOCATION(60, ss_bake_samples(job, arena, &input, &baked));
}

TEST(a_player_with_a_cage_survives_every_failed_allocation) {
    ss_bake_input input = painted_cloth(arena);
    input.count = 3000;
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    const ss_model model = model_of(&baked);
    CHECK_EACH_ALLOCATION(60, open_and_pose(job, arena, &model, ss_cpu_backend));
}
