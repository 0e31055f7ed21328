// The assembling line and the animation line, end to end.
#include "harness.h"

#include "bake/bake.h"
#include "gl/play.h"

#include <string.h>

enum { SIDE = 96, CELL = 16 };

// A grid of blocks with noisy borders, or of dots.
static ss_image paint_grid(ss_arena *arena, bool dots) {
    uint8_t *pixels = test_alloc(arena, (size_t)SIDE * SIDE, 4);
    memset(pixels, 255, (size_t)SIDE * SIDE * 4);
    for (size_t y = 0; y < SIDE; y++) {
        for (size_t x = 0; x < SIDE; x++) {
            const int reach =
                (int)fmax(fabs((double)(x % CELL) - 7.5), fabs((double)(y % CELL) - 7.5));
            if (reach > (dots ? 0 : 5)) continue;
            const uint8_t noise = reach == 5 ? test_random() % 50 : 0;
            memcpy(pixels + 4 * (y * SIDE + x),
                   (uint8_t[]){40 * (x / CELL) + noise, 40 * (y / CELL) + noise, noise}, 3);
        }
    }
    return (ss_image){pixels, SIDE, SIDE};
}

static ss_bake_input painted_cloth(ss_arena *arena) {
    static const vec3s vertices[] = {{{0, 0, 0}}, {{2, 0, 1}}, {{2, 2, 1.5F}}, {{0, 2, 0.5F}}};
    static const vec2s uvs[] = {{{0, 0}}, {{1, 0}}, {{1, 1}}, {{0, 1}}};
    static const uint32_t faces[] = {0, 1, 2, 0, 2, 3};
    ss_material *material = test_alloc(arena, 1, sizeof *material);
    *material = (ss_material){{255, 255, 255},
                              paint_grid(arena, false),
                              {SS_MIRROR, SS_REPEAT},
                              {{3, 0, -1}, {0, 3, -1}}};
    return (ss_bake_input){
        .source = {4, 2, 1, vertices, faces, .uvs.rows = uvs, .materials = material},
        .count = 12000,
        .hardness.image = paint_grid(arena, false),
        .softness.image = paint_grid(arena, true),
        .rigged = true};
}

static ss_model model_of(const ss_baked *baked) {
    const ss_rig *rig = &baked->rig;
    return (ss_model){.surfel_count = baked->count,
                      .soft_count = rig->soft_count,
                      .block_count = baked->blocks.count,
                      .link_count = rig->link_count,
                      .neighbor_count = rig->neighbor_count,
                      .feature_count = baked->features.count,
                      .cage_face_count = baked->features.face_count,
                      .riding_count = rig->riding_count,
                      .spacing = baked->spacing,
                      .positions = baked->positions,
                      .normals = baked->normals,
                      .centers = rig->centers,
                      .feature_positions = baked->features.positions,
                      .radii = baked->radii,
                      .weights = rig->weights,
                      .cage_weights = rig->cage_weights,
                      .colors = (const uint8_t *)baked->colors,
                      .block = (const uint32_t *)baked->labels,
                      .weight_blocks = (const uint32_t *)rig->weight_blocks,
                      .chords = rig->chords,
                      .links = rig->links,
                      .neighbors = rig->neighbors,
                      .feature_block = (const uint32_t *)baked->features.blocks,
                      .cage_faces = baked->features.faces,
                      .cage_corners = rig->cage_corners,
                      .cage_rounds = rig->cage_rounds};
}

static ss_surfel_arrays room_for(ss_arena *arena, size_t count) {
    return (ss_surfel_arrays){test_alloc(arena, count, sizeof(vec3s)),
                              test_alloc(arena, count, sizeof(vec3s)),
                              test_alloc(arena, count, sizeof(float)), test_alloc(arena, count, 3)};
}

static void check_discs(const ss_surfel_arrays *out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CHECK(glms_vec3_isvalid(((vec3s *)out->positions)[i]));
        CHECK_NEAR(v3_length(((vec3s *)out->normals)[i]), 1, 1e-3);
        CHECK(out->radii[i] > 0);
    }
}

// Parts the blocks and shears them, and returns the number of new surfels.
static size_t play(ss_job *job, ss_arena *arena, const ss_model *model, ss_backend_fn *backend,
                   size_t budget) {
    ss_transform *transforms = test_alloc(arena, model->block_count, sizeof *transforms);
    for (size_t b = 0; b < model->block_count; b++) {
        const vec3s move = model->centers[b];
        transforms[b] = (ss_transform){
            {{1, 0.1 * (double)(b % 3), 0, move.x}, {0, 1, 0, move.y}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    }
    ss_player player;
    CHECK_OK(ss_player_open(job, model, backend, &player));
    CHECK_OK(ss_player_lay_out(job, &player, transforms, transforms, budget));
    const size_t made = player.new_count, hard_count = model->surfel_count - model->soft_count;
    const size_t soft_count = model->soft_count + made;
    const ss_surfel_arrays soft = room_for(arena, soft_count),
                           whole = room_for(arena, soft_count + hard_count);
    CHECK(made <= budget);
    CHECK_OK(ss_player_write(job, &player, &soft));
    CHECK_OK(ss_player_write_whole(job, &player, transforms, &soft, soft_count, &whole));
    check_discs(&whole, soft_count + hard_count);
    ss_player_close(&player);
    return made;
}

TEST(a_painted_cloth_bakes_and_plays_on_both_devices) {
    const ss_bake_input input = painted_cloth(arena);
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    CHECK(baked.blocks.count == 36 && baked.features.count == 36 &&
          baked.features.face_count == 25);
    const ss_model model = model_of(&baked);
    const size_t made = play(job, arena, &model, ss_cpu_backend, SS_MAX_BUDGET);
    CHECK(made > baked.count);
    CHECK_NEAR(play(job, arena, &model, ss_gl_backend, SS_MAX_BUDGET), made, 0.005 * (double)made);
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
                               .rigged = true};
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
