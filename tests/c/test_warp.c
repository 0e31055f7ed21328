#include "gaussian_models.h"

#include "geometry/anchors.h"

enum { SIDE = 6, POINTS = SIDE * SIDE, FACES = 2 * (SIDE - 1) * (SIDE - 1) };

// A grid just off the unit square, with one target that lifts it all by 1.
static ss_warp grid_under(ss_arena *arena, const ss_model *model, bool is_smooth) {
    vec3s *points = test_alloc(arena, POINTS, sizeof *points);
    vec3s *offsets = test_alloc(arena, POINTS, sizeof *offsets);
    uint32_t *faces = test_alloc(arena, FACES, 3 * sizeof *faces), *next = faces;
    uint32_t *rows = test_alloc(arena, POINTS, sizeof *rows);
    for (uint32_t i = 0; i < POINTS; i++) {
        const uint32_t column = i % SIDE, row = i / SIDE;
        points[i] = (vec3s){{(float)column / (SIDE - 1), (float)row / (SIDE - 1), 0.01F}};
        offsets[i] = (vec3s){{0, 0, 1}};
        rows[i] = i;
        const uint32_t quad[] = {i, i + 1, i + SIDE, i + 1, i + SIDE + 1, i + SIDE};
        for (int k = 0; k < 6 && column + 1 < SIDE && row + 1 < SIDE; k++)
            *next++ = quad[k];
    }
    uint32_t *corners = test_alloc(arena, model->soft_count, 3 * sizeof *corners);
    float *weights = test_alloc(arena, model->soft_count, 3 * sizeof *weights);
    for (size_t k = 0; k < 3 * model->soft_count; k++) {
        corners[k] = faces[k % (3 * (size_t)FACES)];
        weights[k] = 1.0F / 3;
    }
    static const uint32_t starts[] = {0, POINTS};
    return (ss_warp){POINTS, FACES, points, faces,  is_smooth, corners, weights,
                     NULL,   1,     POINTS, starts, rows,      offsets};
}

static ss_frame_request lifted_by(ss_arena *arena, const ss_model *model, const float *weight) {
    ss_transform *rest = test_alloc(arena, model->block_count, sizeof *rest);
    for (size_t block = 0; block < model->block_count; block++)
        rest[block] = (ss_transform){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    return (ss_frame_request){.pose = {rest, weight, NULL}, .budget = 10000};
}

static void check_lift(const ss_model *model, const float *positions, float lift) {
    for (size_t i = 0; i < model->soft_count; i++)
        CHECK_NEAR(positions[3 * i + 2], model->positions[i].z + lift, 1e-4);
}

static ss_status lift_discs(ss_job *job, ss_arena *arena, const ss_model *model, float weight) {
    ss_player player;
    ss_status status = ss_player_open(job, model, ss_cpu_backend, &player);
    ss_frame_request request = lifted_by(arena, model, &weight);
    request.room.discs = room_for(arena, model->surfel_count + 2 * request.budget);
    if (status == SS_OK) status = ss_player_lay_out(job, &player, &request);
    if (status == SS_OK) status = ss_player_write(job, &player, SS_ALL_ROWS, &request.room);
    if (status == SS_OK) check_lift(model, request.room.discs.positions, weight);
    ss_player_close(&player);
    return status;
}

TEST(a_warp_lifts_discs_and_trusts_no_index) {
    ss_bake_input input = painted_cloth(arena);
    input.count = 3000;
    input.softness = (typeof(input.softness)){0};
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    ss_model model = model_of(&baked);
    for (int is_smooth = 0; is_smooth < 2; is_smooth++) {
        model.warp = grid_under(arena, &model, is_smooth);
        CHECK_OK(lift_discs(job, arena, &model, 0.05F));
        CHECK(lift_discs(job, arena, &model, 1e30F) == SS_PAST_LIMIT);
    }
    const ss_warp *warp = &model.warp;
    const uint32_t *indices[] = {warp->faces, warp->corners, warp->corners + 2, warp->rows};
    for (size_t i = 0; i < sizeof indices / sizeof *indices; i++) {
        uint32_t *index = (uint32_t *)indices[i];
        const uint32_t right = *index;
        *index = POINTS;
        CHECK(lift_discs(job, arena, &model, 1) == SS_BAD_INPUT);
        *index = right;
    }
}

static ss_status open_gaussians(ss_job *job, const ss_gaussian_model *model) {
    ss_player player;
    const ss_status status = ss_player_open_gaussians(job, model, ss_cpu_gaussian_backend, &player);
    ss_player_close(&player);
    return status;
}

TEST(a_warp_lifts_gaussians_whichever_allocation_fails) {
    const ss_gaussian_input input = gaussian_sheet(arena, 20);
    ss_gaussian_model model = baked_gaussians(job, arena, &input);
    model.discs.warp = grid_under(arena, &model.discs, true);
    CHECK_EACH_ALLOCATION(20, open_gaussians(job, &model));
    ss_player player;
    ss_output out;
    const float weight = 0.5F;
    CHECK_OK(ss_player_open_gaussians(job, &model, ss_cpu_gaussian_backend, &player));
    CHECK_OK(pose_whole(job, arena, &player, lifted_by(arena, &model.discs, &weight), &out));
    check_lift(&model.discs, out.discs.positions, weight);
    ss_player_close(&player);
}

TEST(anchors_give_even_noise_back_whichever_allocation_fails) {
    enum { COUNT = 200 };
    vec3s points[COUNT], wanted[COUNT], found[COUNT] = {0};
    for (int k = 0; k < 3 * COUNT; k++) {
        // The last two points are one.
        points[k / 3].raw[k % 3] = k < 3 * (COUNT - 2) ? test_random_float() : 0;
        wanted[k / 3].raw[k % 3] = test_random_float();
    }
    ss_anchors anchors = {.point_count = COUNT, .points = points};
    CHECK_EACH_ALLOCATION(3, ss_fit_anchors(job, arena, wanted, 0.01F, &anchors));
    const size_t count = anchors.starts[SS_ANCHOR_LEVELS];
    CHECK_OK(ss_spread_anchors(job, &anchors, count, found));
    for (int i = 0; i < COUNT; i++)
        CHECK(v3_distance(found[i], wanted[i]) < 0.0101);
    anchors.rows[0] = COUNT;
    CHECK(ss_spread_anchors(job, &anchors, count, found) == SS_BAD_INPUT);
}
