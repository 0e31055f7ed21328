#include "models.h"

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

ss_bake_input painted_cloth(ss_arena *arena) {
    static const vec3s vertices[] = {{{0, 0, 0}}, {{2, 0, 1}}, {{2, 2, 1.5F}}, {{0, 2, 0.5F}}};
    static const vec2s uvs[] = {{{0, 0}}, {{1, 0}}, {{1, 1}}, {{0, 1}}};
    static const uint32_t faces[] = {0, 1, 2, 0, 2, 3};
    ss_material *material = test_alloc(arena, 1, sizeof *material);
    *material = (ss_material){
        .color = {255, 255, 255},
        .texture = {paint_grid(arena, false), {SS_MIRROR, SS_REPEAT}, {{3, 0, -1}, {0, 3, -1}}}};
    return (ss_bake_input){
        .source = {4, 2, 1, vertices, faces, .uvs.rows = uvs, .materials = material},
        .count = 12000,
        .hardness.image = paint_grid(arena, false),
        .softness.image = paint_grid(arena, true),
        .with_weights = true};
}

ss_model model_of(const ss_baked *baked) {
    const ss_structure *structure = &baked->structure;
    return (ss_model){.surfel_count = baked->count,
                      .soft_count = structure->soft_count,
                      .block_count = baked->blocks.count,
                      .link_count = structure->links.count,
                      .neighbor_count = structure->neighbor_count,
                      .feature_count = baked->features.count,
                      .cage_face_count = baked->features.face_count,
                      .riding_count = structure->cage.count,
                      .spacing = baked->spacing,
                      .positions = baked->positions,
                      .normals = baked->normals,
                      .centers = structure->centers,
                      .feature_positions = baked->features.positions,
                      .radii = baked->radii,
                      .weights = structure->blend.weights,
                      .cage_weights = structure->cage.weights,
                      .colors = (const uint8_t *)baked->colors,
                      .block = (const uint32_t *)baked->labels,
                      .weight_blocks = (const uint32_t *)structure->blend.blocks,
                      .chords = structure->links.chords,
                      .links = structure->links.triangles,
                      .neighbors = structure->neighbors,
                      .feature_block = (const uint32_t *)baked->features.blocks,
                      .cage_faces = baked->features.faces,
                      .cage_corners = structure->cage.corners,
                      .cage_rounds = structure->cage.rounds};
}

ss_surfel_arrays room_for(ss_arena *arena, size_t count) {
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

static void part_blocks(const ss_model *model, ss_transform *transforms) {
    for (size_t b = 0; b < model->block_count; b++) {
        const vec3s move = model->centers[b];
        transforms[b] = (ss_transform){
            {{1, 0.1 * (double)(b % 3), 0, move.x}, {0, 1, 0, move.y}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    }
}

static ss_status pose(ss_job *job, ss_arena *arena, ss_player *player) {
    const ss_model *model = &player->plan->model;
    ss_transform *transforms;
    SS_ALLOC(arena, transforms, model->block_count);
    part_blocks(model, transforms);
    SS_TRY(lay_out(job, player, transforms, transforms, SS_MAX_BUDGET));
    const size_t count = model->surfel_count + player->new_count;
    ss_surfel_arrays out;
    SS_ALLOC(arena, out.positions, 3 * count);
    SS_ALLOC(arena, out.normals, 3 * count);
    SS_ALLOC(arena, out.radii, count);
    SS_ALLOC(arena, out.colors, 3 * count);
    return ss_player_write(job, player, SS_ALL_ROWS, &(ss_output){.discs = out});
}

ss_status open_and_pose(ss_job *job, ss_arena *arena, const ss_model *model, ss_stage_fn *backend) {
    ss_player player;
    ss_status status = ss_player_open(job, model, backend, &player);
    if (status == SS_OK) status = pose(job, arena, &player);
    ss_player_close(&player);
    return status;
}

size_t play(ss_job *job, ss_arena *arena, const ss_model *model, ss_stage_fn *backend,
            size_t budget) {
    ss_transform *transforms = test_alloc(arena, model->block_count, sizeof *transforms);
    part_blocks(model, transforms);
    ss_player player;
    CHECK_OK(ss_player_open(job, model, backend, &player));
    CHECK_OK(lay_out(job, &player, transforms, transforms, budget));
    const size_t made = player.new_count;
    const ss_surfel_arrays whole = room_for(arena, model->surfel_count + made);
    CHECK(made <= budget);
    CHECK_OK(ss_player_write(job, &player, SS_ALL_ROWS, &(ss_output){.discs = whole}));
    check_discs(&whole, model->surfel_count + made);
    ss_player_close(&player);
    return made;
}
