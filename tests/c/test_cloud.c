// The assembling line of point clouds.
#include "models.h"

#include "base/parallel.h"
#include "cloud/bake.h"
#include "cloud/gaps.h"

#include <string.h>

static vec3s in_cube(void) {
    return (vec3s){
        {2 * test_random_float() - 1, 2 * test_random_float() - 1, 2 * test_random_float() - 1}};
}

// A ball with a noisy half, duplicates and outliers, in three blocks of which two are apart.
static ss_cloud_input flawed_ball(ss_arena *arena, size_t count) {
    static const int32_t APART[] = {1, 2};
    vec3s *positions = test_alloc(arena, count, sizeof *positions);
    int32_t *labels = test_alloc(arena, count, sizeof *labels);
    for (size_t i = 0; i < count; i++) {
        vec3s at = v3_unit(in_cube());
        if (at.z > 0) at = v3_madd(at, in_cube(), 4 / sqrtf((float)count));
        if (i % 50 == 49) at = positions[i / 2];
        if (i % 97 == 96) at = v3_scale(in_cube(), 3);
        positions[i] = at;
        labels[i] = fabsf(at.x) < 0.3F ? SS_SOFT : at.x < 0 ? 0 : 1 + (at.y > 0);
    }
    return (ss_cloud_input){count, positions, .hardness.vertex_labels = labels, .apart_count = 1,
                            .apart = APART};
}

static ss_status bake(ss_job *job, ss_arena *arena, const ss_cloud_input *input, ss_baked *baked) {
    return ss_bake_cloud(job, arena, input, baked, &(ss_cloud_findings){0});
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

TEST(surroundings_are_the_nearest_points_whatever_the_guess) {
    enum { COUNT = 2000 };
    const vec3s *positions = flawed_ball(arena, COUNT).positions;
    ss_kd_point *points = test_alloc(arena, COUNT, sizeof *points);
    for (uint32_t i = 0; i < COUNT; i++)
        points[i] = (ss_kd_point){positions[i], i};
    ss_knn_index index = {0};
    CHECK_OK(ss_knn_build(arena, points, COUNT, &index));
    const float guesses[] = {0, 1e-3F, 0.2F, 100};
    for (size_t turn = 0; turn < 200; turn++) {
        const vec3s query = turn % 3 ? positions[turn] : in_cube();
        const size_t k = 1 + test_random() % SS_KD_MAX_NEIGHBORS;
        uint32_t ids[SS_KD_MAX_NEIGHBORS];
        float found[SS_KD_MAX_NEIGHBORS], all[COUNT];
        bool seen[COUNT] = {0};
        ss_knn_search(&index, query, k, guesses[turn % 4], ids, found);
        for (size_t i = 0; i < COUNT; i++)
            all[i] = v3_distance(query, positions[i]);
        qsort(all, COUNT, sizeof *all, compare_floats);
        for (size_t i = 0; i < k; i++) {
            CHECK_NEAR(found[i], all[i], 2e-4 * all[i]);
            CHECK_NEAR(found[i], v3_distance(query, positions[ids[i]]), 1e-6);
            CHECK(!seen[ids[i]]);
            seen[ids[i]] = true;
        }
    }
}

TEST(a_pile_of_near_duplicates_follows_one_site) {
    enum { BALL = 1500, COUNT = 6000 };
    vec3s *positions = test_alloc(arena, COUNT, sizeof *positions);
    for (size_t i = 0; i < COUNT; i++)
        positions[i] = i < BALL ? v3_unit(in_cube()) : v3_scale(in_cube(), 1e-5F);
    ss_cloud cloud;
    CHECK_EACH_ALLOCATION(0, ss_cloud_open(job, arena, positions, NULL, COUNT, &cloud));
    CHECK_OK(ss_cloud_connect(job, arena, &cloud, 8));
    CHECK(cloud.site_count == BALL + 1 && cloud.unit > 0.01);
    for (size_t point = 0; point < COUNT; point++)
        CHECK((cloud.sources[*ss_cloud_row(&cloud, point)] < BALL) ==
              (cloud.sources[point] < BALL));
}

#define SAME(field, count) (memcmp(first.field, baked.field, (count) * sizeof *first.field) == 0)

TEST(a_cloud_bakes_to_the_same_bytes_on_any_number_of_threads) {
    const ss_cloud_input input = flawed_ball(arena, 12000);
    ss_baked first, baked;
    ss_set_threads(1);
    CHECK_OK(bake(job, arena, &input, &first));
    const size_t soft = first.structure.soft_count;
    for (int threads = 2; threads <= 7; threads += 5) {
        ss_set_threads(threads);
        CHECK_OK(bake(job, arena, &input, &baked));
        CHECK(baked.structure.links.count == first.structure.links.count &&
              first.structure.links.count > soft);
        CHECK(SAME(sources, input.count) && SAME(normals, input.count) && SAME(radii, input.count));
        CHECK(SAME(structure.links.triangles, 3 * first.structure.links.count) &&
              SAME(structure.links.chords, 4 * soft));
        CHECK(SAME(structure.blend.weights, SS_INFLUENCES * soft));
    }
}

TEST(a_cloud_bake_gives_up_cleanly_at_every_allocation) {
    ss_cloud_input input = flawed_ball(arena, 400);
    input.kept_count = 250;
    ss_status status = SS_NO_MEMORY;
    long allowed = 0;
    for (; status == SS_NO_MEMORY; allowed++) {
        ss_arena own = {0};
        test_fail_allocation(allowed);
        status = bake(job, &own, &input, &(ss_baked){0});
        ss_arena_free(&own);
    }
    CHECK(status == SS_OK && allowed > 100);
}

TEST(growing_gaps_in_a_cloud_gives_up_cleanly_at_every_allocation) {
    enum { COUNT = 400 };
    const ss_gaps_input input = {COUNT, flawed_ball(arena, COUNT).positions, .width = 0.5};
    int32_t labels[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        labels[i] = input.positions[i].x > 0;
    ss_status status = SS_NO_MEMORY;
    size_t soft = 0;
    for (long allowed = 0; status == SS_NO_MEMORY; allowed++) {
        CHECK(soft == 0);
        test_fail_allocation(allowed);
        status = ss_cloud_gaps(job, &input, labels);
        for (size_t i = 0; i < COUNT; i++)
            soft += labels[i] == SS_SOFT;
    }
    CHECK(status == SS_OK && soft > COUNT / 10);
}

static bool count_down(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return (*(int *)context)-- > 0;
}

TEST(a_cloud_bake_can_be_cancelled_at_every_poll) {
    const ss_cloud_input input = flawed_ball(arena, 400);
    ss_status status = SS_CANCELLED;
    int allowed = 0;
    for (; status == SS_CANCELLED; allowed++) {
        int left = allowed;
        ss_arena own = {0};
        status =
            bake(&(ss_job){.progress = count_down, .context = &left}, &own, &input, &(ss_baked){0});
        ss_arena_free(&own);
    }
    CHECK(status == SS_OK && allowed > 20);
}

enum { ONE_PLACE, LINE, GRID, LATTICE, CIRCLE, ANY_SIZE, SHAPES };

static vec3s degenerate_point(int shape, size_t i) {
    const size_t row = i / 16;
    switch (shape) {
    case ONE_PLACE:
        return (vec3s){{1, 2, 3}};
    case LINE:
        return (vec3s){{(float)i, 2 * (float)i, 0}};
    case GRID:
        return (vec3s){{(float)(i % 16), (float)row, 0}};
    case LATTICE:
        return (vec3s){{(float)(test_random() % 5), (float)(test_random() % 5), (float)(i % 5)}};
    case CIRCLE:
        return i ? (vec3s){{cosf((float)i), sinf((float)i), 0}} : (vec3s){0};
    default:
        return v3_scale(in_cube(), powf(10, (float)(test_random() % 70) - 35));
    }
}

TEST(degenerate_clouds_bake_to_sound_surfels) {
    enum { MOST = 300 };
    const size_t counts[] = {1, 2, 3, 7, 15, 16, 17, 70, MOST};
    for (size_t turn = 0; turn < SHAPES * sizeof counts / sizeof *counts; turn++) {
        const int shape = (int)(turn % SHAPES);
        vec3s positions[MOST];
        int32_t labels[MOST];
        const ss_cloud_input input = {counts[turn / SHAPES], positions,
                                      .hardness.vertex_labels = labels};
        for (size_t i = 0; i < input.count; i++) {
            positions[i] = degenerate_point(shape, i);
            labels[i] = i ? (int32_t)(test_random() % 3) - 1 : 0;
        }
        ss_baked baked;
        CHECK_OK(bake(job, arena, &input, &baked));
        CHECK(baked.count == input.count);
        for (size_t i = 0; i < baked.count; i++) {
            CHECK_NEAR(v3_length(baked.normals[i]), 1, 1e-3);
            CHECK(baked.radii[i] > 0 && isfinite(baked.radii[i]));
        }
        for (size_t i = 0; i < SS_INFLUENCES * baked.structure.soft_count; i++)
            CHECK(baked.structure.blend.weights[i] >= 0 && baked.structure.blend.weights[i] <= 1);
        const ss_model model = model_of(&baked);
        if (shape != ANY_SIZE) play(job, arena, &model, ss_cpu_backend, 20000);
        ss_arena_free(arena);
    }
}
