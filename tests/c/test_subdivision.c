#include "harness.h"

#include "base/parallel.h"
#include "geometry/subdivision.h"

#include <string.h>

static const ss_polygons cube = {
    8, 6, (const uint32_t[]){0, 4, 8, 12, 16, 20, 24},
    (const uint32_t[]){0, 1, 3, 2, 4, 6, 7, 5, 0, 4, 5, 1, 2, 3, 7, 6, 0, 2, 6, 4, 1, 5, 7, 3}};

// A sheet of 2 x 2 quads, a quad that touches its corner, and an unused vertex.
static const ss_polygons open_sheet = {
    13, 5, (const uint32_t[]){0, 4, 8, 12, 16, 20},
    (const uint32_t[]){0, 1, 4, 3, 1, 2, 5, 4, 3, 4, 7, 6, 4, 5, 8, 7, 8, 9, 10, 11}};

static float *random_rows(ss_arena *arena, size_t rows, int width) {
    float *values = test_alloc(arena, rows * (size_t)width, sizeof *values);
    for (size_t i = 0; i < rows * (size_t)width; i++)
        values[i] = test_random_float();
    return values;
}

static float *refined(ss_arena *arena, const ss_subdivision *subdivision, int width,
                      const float *control) {
    const size_t count = subdivision->refined.vertex_count * (size_t)width;
    float *output = test_alloc(arena, count, sizeof *output);
    ss_subdivision_refine(subdivision, width, control, output,
                          test_alloc(arena, count, sizeof *output));
    return output;
}

static void check_convex(const ss_stencils *table) {
    for (size_t row = 0; row < table->output_count; row++) {
        double sum = 0;
        for (uint32_t k = table->starts[row]; k < table->starts[row + 1]; k++) {
            CHECK(table->sources[k] < table->input_count && table->weights[k] >= 0);
            sum += table->weights[k];
        }
        CHECK_NEAR(sum, 1, 1e-6);
    }
}

TEST(subdivision_of_any_soup_of_faces_has_convex_weights) {
    enum { FACES = 12, MAX_SIDES = 7 };
    for (int trial = 0; trial < 400; trial++) {
        const ss_scheme scheme = trial % 2 ? SS_LOOP : SS_CATMULL_CLARK;
        uint32_t starts[FACES + 1] = {0}, corners[FACES * MAX_SIDES];
        const ss_polygons soup = {1 + test_random() % 20, test_random() % FACES, starts, corners};
        for (size_t face = 0; face < soup.face_count; face++)
            starts[face + 1] = starts[face] + 3 + (scheme == SS_LOOP ? 0 : test_random() % 5);
        for (uint32_t corner = 0; corner < starts[soup.face_count]; corner++)
            corners[corner] = test_random() % soup.vertex_count;
        ss_subdivision subdivision;
        CHECK_OK(ss_subdivision_build(job, arena, &soup, scheme, trial / 2 % 4, &subdivision));
        for (int round = 0; round < subdivision.rounds; round++)
            check_convex(&subdivision.tables[round]);
        const ss_polygons *mesh = &subdivision.refined;
        for (uint32_t corner = 0; corner < mesh->starts[mesh->face_count]; corner++)
            CHECK(mesh->corners[corner] < mesh->vertex_count);
        if (scheme == SS_CATMULL_CLARK && subdivision.rounds > 0) {
            ss_stencils limit;
            CHECK_OK(ss_subdivision_limit(job, arena, mesh, &limit));
            check_convex(&limit);
        }
        ss_arena_free(arena);
    }
}

TEST(subdivision_converges_to_the_limit_positions) {
    const ss_polygons *meshes[] = {&cube, &open_sheet};
    for (int m = 0; m < 2; m++) {
        const size_t count = meshes[m]->vertex_count;
        const float *control = random_rows(arena, count, 4);
        float *limits = test_alloc(arena, 4 * count, sizeof *limits);
        ss_subdivision subdivision;
        ss_stencils limit;
        CHECK_OK(ss_subdivision_build(job, arena, meshes[m], SS_CATMULL_CLARK, 7, &subdivision));
        CHECK_EACH_ALLOCATION(1, ss_subdivision_limit(job, arena, meshes[m], &limit));
        ss_stencils_apply(&limit, 4, control, limits);
        const float *fine = refined(arena, &subdivision, 4, control);
        for (size_t i = 0; i < 4 * count; i++)
            CHECK_NEAR(fine[i], limits[i], 1e-4);
    }
}

static const float *summed_plainly(ss_arena *arena, const ss_subdivision *subdivision, size_t width,
                                   const float *input) {
    for (int round = 0; round < subdivision->rounds; round++) {
        const ss_stencils *table = &subdivision->tables[round];
        float *output = test_alloc(arena, table->output_count * width, sizeof *output);
        for (size_t i = 0; i < table->output_count * width; i++)
            for (uint32_t k = table->starts[i / width]; k < table->starts[i / width + 1]; k++)
                output[i] += table->weights[k] * input[table->sources[k] * width + i % width];
        input = output;
    }
    return input;
}

TEST(subdivision_gives_the_bytes_of_a_plain_sum_for_any_thread_count) {
    for (int trial = 0; trial < 6; trial++) {
        const ss_polygons *mesh = trial % 2 ? &cube : &open_sheet;
        const int width = trial < 4 ? 4 : 8;
        ss_subdivision subdivision;
        CHECK_OK(ss_subdivision_build(job, arena, mesh, SS_CATMULL_CLARK, 1 + trial, &subdivision));
        const size_t count = subdivision.refined.vertex_count;
        const float *control = random_rows(arena, mesh->vertex_count, width);
        const float *expected = summed_plainly(arena, &subdivision, (size_t)width, control);
        ss_set_threads(1 + trial);
        const float *actual = refined(arena, &subdivision, width, control);
        for (size_t i = 0; i < count * (size_t)width; i++)
            CHECK(actual[i] == expected[i]);
        if (width != 4) continue;
        float *points = test_alloc(arena, 3 * count, sizeof *points);
        CHECK_EACH_ALLOCATION(
            1, ss_subdivision_refine_points(&subdivision, control, (float[]){0, 1, 2}, points));
        for (size_t i = 0; i < 3 * count; i++)
            CHECK(points[i] == expected[i / 3 * 4 + i % 3] + (float)(i % 3));
    }
}

TEST(subdivision_refuses_bad_meshes_before_it_allocates) {
    ss_subdivision out;
    ss_polygons too_few_vertices = cube, falling_starts = cube, triangle = cube;
    too_few_vertices.vertex_count = 7;
    falling_starts.starts = (const uint32_t[]){0, 4000, 8, 12, 16, 20, 24};
    triangle.starts = (const uint32_t[]){0, 3};
    triangle.face_count = 1;
    CHECK(ss_subdivision_build(job, arena, &too_few_vertices, SS_CATMULL_CLARK, 1, &out) ==
          SS_BAD_INPUT);
    CHECK(ss_subdivision_build(job, arena, &falling_starts, SS_CATMULL_CLARK, 1, &out) ==
          SS_BAD_INPUT);
    CHECK(ss_subdivision_build(job, arena, &cube, SS_LOOP, 1, &out) == SS_BAD_INPUT);
    CHECK(ss_subdivision_build(job, arena, &cube, SS_CATMULL_CLARK, -1, &out) == SS_BAD_INPUT);
    CHECK(ss_subdivision_build(job, arena, &cube, SS_CATMULL_CLARK, 12, &out) == SS_PAST_LIMIT);
    CHECK(ss_subdivision_build(job, arena, &triangle, SS_LOOP, 13, &out) == SS_PAST_LIMIT);
    CHECK(ss_subdivision_limit(job, arena, &triangle, &out.tables[0]) == SS_BAD_INPUT);
    CHECK(!arena->newest);
}

static bool cancel(void *context, const char *stage, double fraction) {
    (void)context, (void)stage, (void)fraction;
    return false;
}

TEST(subdivision_can_be_cancelled_without_a_leak) {
    ss_subdivision out;
    job->progress = cancel;
    CHECK(ss_subdivision_build(job, arena, &cube, SS_CATMULL_CLARK, 9, &out) == SS_CANCELLED);
}
