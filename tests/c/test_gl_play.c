#include "models.h"

#include "gl/play.h"

TEST(gl_plays_a_painted_cloth_as_the_cpu_does) {
    const ss_bake_input input = painted_cloth(arena);
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    const ss_model model = model_of(&baked);
    const size_t made = play(job, arena, &model, ss_cpu_backend, SS_MAX_BUDGET);
    CHECK_NEAR(play(job, arena, &model, ss_gl_backend, SS_MAX_BUDGET), made, 0.005 * (double)made);
}
