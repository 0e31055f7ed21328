#include "harness.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "draw/compositing.h"
#include "draw/reach.h"

#include <string.h>

enum { WIDTH = 251, HEIGHT = 131, PIXELS = WIDTH * HEIGHT, TERMS = 9 };

static const ss_transform STILL = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
static const ss_picture PICTURE = {
    {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, WIDTH, HEIGHT, .focal_length = 100};

static float *random_floats(ss_arena *arena, size_t count, float low, float high) {
    float *values = test_alloc(arena, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * test_random_float();
    return values;
}

// Some are behind the eye, and some fill the picture.
static vec3s *random_places(ss_arena *arena, size_t count) {
    vec3s *places = (vec3s *)random_floats(arena, 3 * count, -10, 10);
    for (size_t i = 0; i < count; i++)
        places[i].z += 9;
    return places;
}

static ss_disc_arrays random_discs(ss_arena *arena, size_t count, float radius) {
    float *radii = random_floats(arena, count, 0, radius);
    radii[0] = 5;
    return (ss_disc_arrays){count,
                            random_places(arena, count),
                            (vec3s *)random_floats(arena, 3 * count, -1, 1),
                            radii,
                            (uint8_t *)random_floats(arena, count, 0, 1),
                            test_alloc(arena, count, 1),
                            NULL};
}

static ss_layer layer_of(const ss_clustered *discs, uint32_t range[2]) {
    range[0] = 0, range[1] = (uint32_t)discs->base.count;
    return (ss_layer){&discs->base, range, 1, &STILL, 1, .coarsening = 1, .fade = {1, 0, 1, 0}};
}

static ss_status draw_discs(ss_job *job, const ss_disc_arrays *arrays, ss_disc_use use, int samples,
                            ss_image image) {
    SS_SCRATCH(scratch);
    ss_clustered discs;
    SS_TRY(ss_cluster_discs(job, scratch, arrays, use, &discs));
    uint32_t range[2];
    const ss_layer layer = layer_of(&discs, range);
    return ss_splat_discs(job, &layer, 1, &PICTURE, samples, image);
}

static ss_gaussian_arrays random_gaussians(ss_arena *arena, size_t count) {
    return (ss_gaussian_arrays){.count = count,
                                .positions = random_places(arena, count),
                                .scales = (vec3s *)random_floats(arena, 3 * count, 0, 0.4F),
                                .rotations = (vec4s *)random_floats(arena, 4 * count, -1, 1),
                                .opacity = random_floats(arena, count, 0, 1),
                                .block = test_alloc(arena, count, sizeof(int32_t)),
                                .generated = test_alloc(arena, count, 1),
                                .harmonics =
                                    (vec3s *)random_floats(arena, count * 3 * TERMS, -1, 1),
                                .terms = TERMS};
}

static ss_status draw_gaussians(ss_job *job, const ss_gaussian_arrays *arrays, ss_image image) {
    const ss_gaussian_placement still = {
        .to_view = {{{1, 0, 0, 0}}, {{0, 1, 0, 0}}, {{0, 0, 1, 0}}},
        .to_rest = {{{1, 0, 0, 0}}, {{0, 1, 0, 0}}, {{0, 0, 1, 0}}}};
    ss_held_gaussians held = {.arrays = *arrays};
    SS_TRY(ss_survey_gaussians(job, arrays, &held.base));
    const ss_gaussian_layer layer = {.rest = &held.base,
                                     .placements = (ss_gaussian_placement[]){still, still},
                                     .placement_count = 2,
                                     .antialiased = true};
    return ss_composite_gaussians(job, &layer, 1, &PICTURE, image);
}

static ss_image new_image(ss_arena *arena) {
    return (ss_image){test_alloc(arena, PIXELS, 4), test_alloc(arena, PIXELS, sizeof(float))};
}

static size_t covered(ss_image image) {
    size_t count = 0;
    for (size_t i = 0; i < PIXELS; i++)
        count += image.rgba[4 * i + 3] > 0;
    return count;
}

TEST(drawing_kernels_give_the_same_bytes_at_any_width_and_thread_count) {
    const ss_disc_arrays discs = random_discs(arena, 501, 0.4F);
    const ss_gaussian_arrays gaussians = random_gaussians(arena, 203);
    for (int samples = 1; samples <= 2; samples++) {
        ss_image images[2];
        for (int simd = 0; simd < 2; simd++) {
            ss_allow_simd(simd);
            ss_set_threads(1 + 2 * simd);
            images[simd] = new_image(arena);
            CHECK_OK(draw_discs(job, &discs, SS_KEPT, samples, images[simd]));
            CHECK(covered(images[simd]) > PIXELS / 10);
            CHECK_OK(draw_gaussians(job, &gaussians, images[simd]));
        }
        CHECK(!memcmp(images[0].rgba, images[1].rgba, 4 * (size_t)PIXELS));
    }
}

TEST(drawing_survives_each_failed_allocation) {
    ss_disc_arrays discs = random_discs(arena, 8200, 0);
    const ss_gaussian_arrays gaussians = random_gaussians(arena, 20);
    const ss_image image = new_image(arena);
    CHECK_EACH_ALLOCATION(20, draw_discs(job, &discs, SS_PASSING, 1, image));
    discs.count = 70;
    CHECK_EACH_ALLOCATION(15, draw_discs(job, &discs, SS_OF_MODEL, 1, image));
    CHECK_EACH_ALLOCATION(10, draw_gaussians(job, &gaussians, image));
    CHECK(covered(image) > 100);
}

// A frame's discs are not surveyed, and another thread may write to any array.
TEST(drawing_stays_within_its_memory_whatever_the_numbers) {
    const float odd[] = {NAN, INFINITY, -INFINITY, 0, 1e-40F, 1e-20F, 1e20F, -1e37F, 3e38F};
    const ss_disc_arrays discs = random_discs(arena, 403, 0.3F);
    float *arrays[] = {(float *)discs.positions, (float *)discs.normals, (float *)discs.radii};
    for (size_t i = 0; i < 300; i++)
        arrays[i % 3][test_random() % (i % 3 == 2 ? 200 : 600)] = odd[test_random() % 9];
    for (int samples = 1; samples <= 2; samples++) {
        const ss_image image = new_image(arena);
        CHECK_OK(draw_discs(job, &discs, SS_OF_FRAME, samples, image));
        CHECK(covered(image) > 100);
    }
    CHECK(draw_discs(job, &discs, SS_KEPT, 1, new_image(arena)) == SS_BAD_INPUT);

    const ss_gaussian_arrays gaussians = random_gaussians(arena, 203);
    for (size_t i = 0; i < 200; i++)
        ((float *)(i % 2 ? gaussians.positions : gaussians.scales))[test_random() % 400] =
            fabsf(odd[3 + test_random() % 6]);
    const ss_image image = new_image(arena);
    CHECK_OK(draw_gaussians(job, &gaussians, image));
    CHECK(covered(image) > 100);
}

TEST(the_reach_of_clusters_is_that_of_their_discs) {
    const ss_disc_arrays arrays = random_discs(arena, 9000, 1);
    ss_clustered discs;
    CHECK_OK(ss_cluster_discs(job, arena, &arrays, SS_KEPT, &discs));
    uint32_t range[2];
    const ss_layer layer = layer_of(&discs, range);
    vec3s directions[SS_REACHES];
    for (int k = 0; k < SS_REACHES; k++)
        directions[k] = v3_unit(arrays.normals[k]);
    double reaches[SS_REACHES];
    CHECK_EACH_ALLOCATION(1, ss_reach(job, &layer, 1, (double[3]){0}, directions, reaches));
    for (int k = 0; k < SS_REACHES; k++) {
        float expected = -INFINITY;
        for (size_t i = 0; i < arrays.count; i++)
            expected =
                fmaxf(expected, v3_dot(arrays.positions[i], directions[k]) + arrays.radii[i]);
        CHECK_NEAR(reaches[k], expected, 1e-4);
    }
}
