#include "gaussian_models.h"

#include "gl/play.h"

TEST(gl_plays_a_painted_cloth_as_the_cpu_does) {
    const ss_bake_input input = painted_cloth(arena);
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    const ss_model model = model_of(&baked);
    const size_t made = play(job, arena, &model, ss_cpu_backend, SS_MAX_BUDGET);
    CHECK_NEAR(play(job, arena, &model, ss_gl_backend, SS_MAX_BUDGET), made, 0.005 * (double)made);
}

TEST(gl_splits_gaussians_as_the_cpu_does) {
    const ss_gaussian_input input = gaussian_sheet(arena, 41);
    const ss_gaussian_model model = baked_gaussians(job, arena, &input);
    const ss_transform *pose = parted_sheet(arena, 1);
    ss_player player;
    CHECK_OK(ss_player_open_gaussians(job, &model, ss_cpu_gaussian_backend, &player));
    ss_frame_request request = {.pose.transforms = pose, .budget = SS_MAX_BUDGET};
    ss_output out;
    CHECK_OK(pose_whole(job, arena, &player, request, &out));
    const size_t made = player.new_count;
    ss_player_close(&player);
    CHECK_OK(ss_player_open_gaussians(job, &model, ss_gl_gaussian_backend, &player));
    request.moved = request.pose;
    CHECK_OK(pose_whole(job, arena, &player, request, &out));
    CHECK_NEAR(player.new_count, made, 0.005 * (double)made);
    const size_t count = model.discs.soft_count + player.new_count;
    for (size_t row = 0; row < count; row++)
        CHECK(out.discs.radii[row] > 0 && out.discs.radii[row] < 0.2F);
    ss_player_close(&player);
}
