// Baking and posing Gaussians.
#include "gaussian_models.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "gaussians/harmonics.h"

#include <string.h>

enum { TERMS = 16 };

typedef struct {
    ss_output rows;
    size_t new_count;
    float *harmonics; // of the new ones
} frame;

static frame posed(ss_job *job, ss_arena *arena, ss_player *player, const ss_transform *transforms,
                   const float *harmonics) {
    const ss_model *model = &player->plan->model;
    frame made = {0};
    CHECK_OK(pose_whole(job, arena, player,
                        (ss_frame_request){.pose.transforms = transforms, .budget = SS_MAX_BUDGET},
                        &made.rows));
    made.new_count = player->new_count;
    made.harmonics = test_alloc(arena, TERMS * made.new_count, sizeof(vec3s));
    CHECK_OK(ss_turn_harmonics(
        job, &(ss_harmonics_job){model->surfel_count, made.new_count, TERMS, harmonics,
                                 made.rows.turns + 4 * model->soft_count,
                                 made.rows.source + model->soft_count, made.harmonics}));
    return made;
}

static bool same_floats(const void *a, const void *b, size_t count) {
    return memcmp(a, b, count * sizeof(float)) == 0;
}

static void check_twins(ss_job *job, ss_arena *arena, bool is_elastic) {
    const ss_gaussian_input input = gaussian_sheet(arena, 61);
    ss_gaussian_model model = baked_gaussians(job, arena, &input);
    if (is_elastic) model.discs.elastic = &model.discs;
    CHECK(model.rim_count > 0);
    float *harmonics = test_alloc(arena, TERMS * input.points.count, sizeof(vec3s));
    for (size_t i = 0; i < 3 * (TERMS * input.points.count); i++)
        harmonics[i] = test_random_float();
    ss_player player;
    CHECK_OK(ss_player_open_gaussians(job, &model, ss_cpu_gaussian_backend, &player));
    CHECK((player.plan->elastic.gaps.count > 0) == is_elastic);
    for (int stretch = 1; stretch <= 2; stretch++) {
        frame frames[2];
        for (int simd = 0; simd < 2; simd++) {
            ss_allow_simd(simd);
            ss_set_threads(1 + 2 * simd);
            frames[simd] = posed(job, arena, &player, parted_sheet(arena, stretch), harmonics);
        }
        CHECK(frames[0].new_count == frames[1].new_count && frames[0].new_count > 100);
        const ss_output a = frames[0].rows, b = frames[1].rows;
        const size_t count = model.discs.surfel_count + frames[0].new_count;
        CHECK(same_floats(a.discs.positions, b.discs.positions, 3 * count));
        CHECK(same_floats(a.scales, b.scales, 3 * count));
        CHECK(same_floats(a.rotations, b.rotations, 4 * count));
        CHECK(same_floats(a.opacity, b.opacity, count));
        CHECK(same_floats(frames[0].harmonics, frames[1].harmonics,
                          3 * (TERMS * frames[0].new_count)));
    }
    ss_player_close(&player);
}

TEST(gaussian_kernels_give_the_bytes_of_their_scalar_twins) {
    check_twins(job, arena, false);
    check_twins(job, arena, true);
}

TEST(gaussians_give_up_cleanly_at_every_allocation) {
    const ss_gaussian_input input = gaussian_sheet(arena, 20);
    const ss_gaussian_model model = baked_gaussians(job, arena, &input);
    for (int baking = 0; baking < 2; baking++) {
        ss_status status = SS_NO_MEMORY;
        long allowed = 0;
        for (; status == SS_NO_MEMORY; allowed++) {
            ss_player player = {0};
            test_fail_allocation(allowed);
            status = baking
                         ? ss_bake_gaussians(job, &player.arena, &input, &(ss_baked){0},
                                             &(ss_baked_field){0})
                         : ss_player_open_gaussians(job, &model, ss_cpu_gaussian_backend, &player);
            ss_player_close(&player);
        }
        CHECK(status == SS_OK && allowed > (baking ? 40 : 15));
    }
}

TEST(a_gaussian_player_trusts_no_index) {
    const ss_gaussian_input input = gaussian_sheet(arena, 20);
    const ss_gaussian_model model = baked_gaussians(job, arena, &input);
    const uint32_t *indices[] = {model.rims, model.rim_blocks, model.discs.weight_blocks};
    for (size_t i = 0; i < sizeof indices / sizeof *indices; i++) {
        uint32_t *index = (uint32_t *)indices[i];
        const uint32_t right = *index;
        *index = (uint32_t)input.points.count;
        ss_player player;
        CHECK(ss_player_open_gaussians(job, &model, ss_cpu_gaussian_backend, &player) ==
              SS_BAD_INPUT);
        ss_player_close(&player);
        *index = right;
    }
}
