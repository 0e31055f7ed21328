// Groups' weights on a refined cage, and models that stand off one.
#include "models.h"

#include "base/parallel.h"
#include "cloud/bake.h"
#include "geometry/sparse_weights.h"

#include <string.h>

enum { SIDE = 7, POINTS = SIDE * SIDE, QUADS = (SIDE - 1) * (SIDE - 1), STRIPS = 12 };

// A grid with a group for each point, so that the tallies overflow.
static ss_status refine_shares(ss_job *job, ss_arena *arena, size_t *count,
                               ss_sparse_weights *refined) {
    uint32_t starts[QUADS + 1], corners[4 * QUADS];
    int32_t groups[SS_SPARSE_WIDTH * POINTS];
    float weights[SS_SPARSE_WIDTH * POINTS];
    for (uint32_t quad = 0; quad <= QUADS; quad++) {
        const uint32_t first = quad + quad / (SIDE - 1);
        const uint32_t ring[4] = {first, first + 1, first + SIDE + 1, first + SIDE};
        starts[quad] = 4 * quad;
        if (quad < QUADS) memcpy(corners + starts[quad], ring, sizeof ring);
    }
    for (int32_t i = 0; i < SS_SPARSE_WIDTH * POINTS; i++)
        groups[i] = i, weights[i] = 1.F / SS_SPARSE_WIDTH;
    ss_subdivision subdivision;
    SS_TRY(ss_subdivision_build(job, arena, &(ss_polygons){POINTS, QUADS, starts, corners},
                                SS_CATMULL_CLARK, 2, &subdivision));
    *count = subdivision.refined.vertex_count;
    return ss_subdivide_weights(job, arena, &subdivision, (ss_sparse_weights){groups, weights},
                                refined);
}

TEST(cage_shares_fall_and_sum_to_one_and_survive_failed_allocations) {
    ss_sparse_weights shares;
    size_t count = 0;
    ss_status status = SS_NO_MEMORY;
    for (long allowed = 0; status == SS_NO_MEMORY; allowed++) {
        test_fail_allocation(allowed);
        status = refine_shares(job, arena, &count, &shares);
    }
    CHECK(status == SS_OK && count == 625);
    for (size_t row = 0; row < count; row++) {
        const float *weights = shares.weights + SS_SPARSE_WIDTH * row;
        float sum = weights[0];
        for (size_t k = 1; k < SS_SPARSE_WIDTH; k++) {
            CHECK(weights[k] >= 0 && weights[k] <= weights[k - 1]);
            sum += weights[k];
        }
        CHECK_NEAR(sum, 1, 1e-5);
    }
}

// Loose strips across x, each of its own block, so that the nearest place jumps between them.
static ss_weighted_surface strips(ss_arena *arena) {
    const size_t count = (size_t)3 * STRIPS;
    vec3s *vertices = test_alloc(arena, count, sizeof *vertices);
    int32_t *triangles = test_alloc(arena, count, sizeof *triangles);
    uint32_t *starts = test_alloc(arena, count + 1, sizeof *starts);
    uint32_t *blocks = test_alloc(arena, count, sizeof *blocks);
    float *weights = test_alloc(arena, count, sizeof *weights);
    for (uint32_t i = 0; i < count; i++) {
        blocks[i] = i / 3;
        const float x = (float)blocks[i] + (i % 3 == 2 ? 0.55F : 0);
        vertices[i] = (vec3s){{x, i % 3 == 2 ? 0.5F : 40 * (float)(i % 3) - 20, 0}};
        triangles[i] = (int32_t)i, starts[i + 1] = i + 1, weights[i] = 1;
    }
    return (ss_weighted_surface){
        STRIPS, {count, count, starts, blocks, weights}, vertices, STRIPS, triangles};
}

static ss_cloud_input ribbon(ss_arena *arena, size_t rows) {
    const size_t count = rows * 20 * STRIPS;
    vec3s *positions = test_alloc(arena, count, sizeof *positions);
    for (size_t i = 0; i < count; i++) {
        const size_t column = i / rows;
        positions[i] = (vec3s){{(float)column / 20, (float)(i % rows) / 20, 0.1F}};
    }
    return (ss_cloud_input){count, positions, .weighted = strips(arena)};
}

static float mean_block(const ss_baked *baked, size_t surfel) {
    if (surfel >= baked->structure.soft_count) return (float)baked->labels[surfel];
    float mean = 0;
    for (size_t k = SS_INFLUENCES * surfel; k < SS_INFLUENCES * (surfel + 1); k++)
        mean += baked->structure.blend.weights[k] * (float)baked->structure.blend.blocks[k];
    return mean;
}

TEST(cage_weights_make_no_jump_and_are_the_same_for_any_thread_count) {
    const ss_cloud_input input = ribbon(arena, 40);
    ss_baked baked[2];
    for (int run = 0; run < 2; run++) {
        ss_set_threads(1 + 4 * run);
        CHECK_OK(ss_bake_cloud(job, arena, &input, &baked[run], &(ss_cloud_findings){0}));
    }
    const ss_structure *structure = &baked->structure;
    CHECK(structure->soft_count == baked[1].structure.soft_count && structure->links.count > 1000);
    for (size_t k = 0; k < SS_INFLUENCES * structure->soft_count; k++)
        CHECK(structure->blend.weights[k] == baked[1].structure.blend.weights[k]);
    for (size_t link = 0; link < 3 * structure->links.count; link += 3)
        CHECK_NEAR(mean_block(baked, structure->links.triangles[link]),
                   mean_block(baked, structure->links.triangles[link + 1]), 0.2);
}

TEST(cage_bakes_survive_every_failed_allocation) {
    const ss_cloud_input input = ribbon(arena, 3);
    ss_status status = SS_NO_MEMORY;
    long allowed = 0;
    for (; status == SS_NO_MEMORY; allowed++) {
        ss_arena own = {0};
        ss_baked baked;
        test_fail_allocation(allowed);
        status = ss_bake_cloud(job, &own, &input, &baked, &(ss_cloud_findings){0});
        ss_arena_free(&own);
    }
    CHECK(status == SS_OK && allowed > 80);
}

TEST(cage_of_points_must_have_its_own_sound_triangles) {
    ss_cloud_input input = ribbon(arena, 3);
    ss_baked baked;
    ((int32_t *)input.weighted.triangles)[4] = 3 * STRIPS;
    CHECK(ss_bake_cloud(job, arena, &input, &baked, &(ss_cloud_findings){0}) == SS_BAD_INPUT);
    input.weighted.vertices = NULL;
    CHECK(ss_bake_cloud(job, arena, &input, &baked, &(ss_cloud_findings){0}) == SS_BAD_INPUT);
}
