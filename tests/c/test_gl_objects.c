// OpenGL's objects are out of LeakSanitizer's sight, so these tests count them.
#include "gaussian_models.h"

#include "gl/play.h"

#include <epoxy/gl.h>

enum { NAMES = 20000, LIVES = 20 };

static ss_status count_objects(ss_job *job, void *count) {
    (void)job;
    for (GLuint name = 1; name < NAMES; name++)
        *(int *)count += glIsBuffer(name) + glIsTexture(name) + glIsFramebuffer(name) +
                         glIsVertexArray(name) + glIsProgram(name) + glIsShader(name);
    return SS_OK;
}

static int objects(ss_job *job) {
    int count = 0;
    CHECK_OK(ss_gl_run(job, count_objects, &count));
    return count;
}

static ss_status pose_discs(ss_job *job, const ss_model *model, const ss_transform *pose) {
    ss_player player;
    ss_gl_discs discs = {0};
    ss_status status = ss_player_open(job, model, ss_gl_backend, &player);
    if (status == SS_OK) status = lay_out(job, &player, pose, NULL, SS_MAX_BUDGET);
    if (status == SS_OK) status = ss_player_write_resident(job, &player, &discs);
    ss_gl_discs_delete(&discs);
    ss_player_close(&player);
    return status;
}

TEST(gl_players_leave_no_objects_whichever_allocation_fails) {
    ss_bake_input input = painted_cloth(arena);
    input.count = 600;
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    const ss_model model = model_of(&baked);
    ss_transform *pose = test_alloc(arena, model.block_count, sizeof *pose);
    for (size_t b = 0; b < model.block_count; b++)
        pose[b] = (ss_transform){{{1, 0, 0, b % 2}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    CHECK_OK(pose_discs(job, &model, pose));
    const int before = objects(job);
    CHECK_EACH_ALLOCATION(40, pose_discs(job, &model, pose));
    for (int life = 0; life < LIVES; life++)
        CHECK_OK(pose_discs(job, &model, pose));
    CHECK(before > 0 && objects(job) == before);
}

static ss_status pose_gaussians(ss_job *job, const ss_gaussian_model *model,
                                const ss_transform *pose) {
    ss_player player;
    ss_gl_gaussians gaussians = {0};
    ss_status status = ss_player_open_gaussians(job, model, ss_gl_gaussian_backend, &player);
    if (status == SS_OK) status = lay_out(job, &player, pose, NULL, SS_MAX_BUDGET);
    if (status == SS_OK) status = ss_player_write_resident(job, &player, &gaussians);
    ss_gl_gaussians_delete(&gaussians);
    ss_player_close(&player);
    return status;
}

TEST(gl_gaussian_players_leave_no_objects_whichever_allocation_fails) {
    const ss_gaussian_input input = gaussian_sheet(arena, 15);
    const ss_gaussian_model model = baked_gaussians(job, arena, &input);
    const ss_transform *pose = parted_sheet(arena, 1);
    CHECK_OK(pose_gaussians(job, &model, pose));
    const int before = objects(job);
    CHECK_EACH_ALLOCATION(15, pose_gaussians(job, &model, pose));
    for (int life = 0; life < LIVES; life++)
        CHECK_OK(pose_gaussians(job, &model, pose));
    CHECK(before > 0 && objects(job) == before);
}
