#include "harness.h"

#include "detail/boxes.h"
#include "detail/level.h"

enum { SURFELS = 3000, SOFT = 1200, LINKS = 2500, BLOCKS = 40 };

static vec3s random_vector(float size) {
    return v3_scale((vec3s){{test_random_float(), test_random_float(), test_random_float()}}, size);
}

// With no surface in it, a cell has more pieces, and a piece more blocks, than there is room for.
static ss_level dust(ss_arena *arena, float size) {
    ss_level level = {.count = SURFELS,
                      .soft_count = SOFT,
                      .riding_count = SOFT,
                      .link_count = LINKS,
                      .spacing = 1,
                      .positions = test_alloc(arena, SURFELS, sizeof(vec3s)),
                      .normals = test_alloc(arena, SURFELS, sizeof(vec3s)),
                      .radii = test_alloc(arena, SURFELS, sizeof(float)),
                      .weights = test_alloc(arena, SOFT, sizeof(vec4s)),
                      .cage_weights = test_alloc(arena, SOFT, sizeof(vec3s)),
                      .colors = test_alloc(arena, SURFELS, 3),
                      .block = test_alloc(arena, SURFELS, sizeof(uint32_t)),
                      .weight_blocks = test_alloc(arena, SOFT, sizeof(uint32_t[4])),
                      .links = test_alloc(arena, LINKS, sizeof(uint32_t[3])),
                      .cage_corners = test_alloc(arena, SOFT, sizeof(uint32_t[3]))};
    for (uint32_t i = 0; i < SURFELS; i++) {
        level.positions[i] = random_vector(size);
        level.normals[i] = v3_unit(glms_vec3_subs(random_vector(2), 1));
        level.radii[i] = i % 50 ? 1 : 0.3F;
        level.block[i] = i < SOFT ? SS_NONE : i * BLOCKS / SURFELS;
    }
    for (int i = 0; i < 4 * SOFT; i++) {
        level.weights[i] = 0.25F;
        level.weight_blocks[i] = test_random() % BLOCKS;
    }
    for (int i = 0; i < 3 * LINKS; i++)
        level.links[i] = test_random() % SURFELS;
    return level;
}

static void check_level(const ss_level *level) {
    for (size_t i = 0; i < level->count; i++) {
        CHECK(level->radii[i] > 0 && (level->block[i] == SS_NONE) == (i < level->soft_count));
        CHECK_NEAR(v3_length(level->normals[i]), 1, 1e-3);
    }
    for (size_t i = 0; i < 4 * level->soft_count; i++) {
        const float *weights = level->weights + i / 4 * 4;
        CHECK(level->chords[i] < level->count && level->weight_blocks[i] < BLOCKS);
        CHECK(weights[0] >= level->weights[i]);
        CHECK_NEAR(weights[0] + weights[1] + weights[2] + weights[3], 1, 1e-5);
    }
    for (size_t i = 0; i < 3 * level->link_count; i++)
        CHECK(level->links[i] < level->count);
}

TEST(dust_merges_into_sound_levels) {
    const float sizes[] = {0, 3, 40, 1e9F};
    for (int round = 0; round < 4; round++) {
        ss_level fine = dust(arena, sizes[round]), coarse;
        for (int level = 0; level < 6; level++, fine = coarse) {
            CHECK_OK(ss_coarsen(job, arena, &fine, &coarse));
            CHECK(coarse.count <= fine.count && coarse.spacing == 2 * fine.spacing);
            check_level(&coarse);
        }
        CHECK(sizes[round] > 40 || coarse.count < SURFELS / 2);
    }
}

TEST(a_damaged_model_gets_no_levels) {
    ss_level fine = dust(arena, 10), coarse;
    fine.positions[7].x = NAN;
    fine.positions[8].y = INFINITY;
    CHECK_OK(ss_coarsen(job, arena, &fine, &coarse));
    fine.links[5] = SURFELS;
    CHECK(ss_coarsen(job, arena, &fine, &coarse) == SS_BAD_INPUT);
    fine.links[5] = 0;
    fine.block[SURFELS - 1] = 0;
    CHECK(ss_coarsen(job, arena, &fine, &coarse) == SS_BAD_INPUT);
}

static bool has_polls_left(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return (*(int *)context)-- > 0;
}

TEST(levels_can_be_cancelled_at_every_poll) {
    const ss_level fine = dust(arena, 10);
    ss_status status = SS_CANCELLED;
    int allowed = 0;
    for (; status == SS_CANCELLED; allowed++) {
        int left = allowed;
        status = ss_coarsen(&(ss_job){.progress = has_polls_left, .context = &left}, arena, &fine,
                            &(ss_level){0});
    }
    CHECK(status == SS_OK && allowed > 4);
}

TEST(levels_survive_every_failed_allocation) {
    const ss_level fine = dust(arena, 10);
    CHECK_EACH_ALLOCATION(10, ss_coarsen(job, arena, &fine, &(ss_level){0}));
}

TEST(boxes_of_levels_hold_their_discs) {
    const ss_level level = dust(arena, 10);
    uint32_t starts[] = {5, 6, 900, SURFELS};
    ss_box boxes[3];
    CHECK_OK(ss_box_discs(job, level.positions, level.radii, SURFELS, starts, 3, boxes));
    for (int box = 0; box < 3; box++)
        for (uint32_t i = starts[box]; i < starts[box + 1]; i++)
            for (int axis = 0; axis < 3; axis++)
                CHECK(fabsf(level.positions[i].raw[axis] - boxes[box].middle.raw[axis]) <=
                      boxes[box].half_size.raw[axis] - level.radii[i] + 1e-5F);
    const ss_frustum frustums[] = {
        {{{0, 0, 1, 5}, {0, 0, 0, 1}, {0, 0, 0, 1}, {0, 0, 0, 1}, {1, 0, 0, 0}}},
        {{{0, 0, 1, 5}, {0, 0, 0, 1}, {0, 0, 0, 1}, {0, 0, 0, 1}, {1, 0, 0, -20}}}};
    ss_depths depths[3];
    const uint32_t block[] = {0, 1, 0};
    CHECK_OK(ss_box_depths(job, boxes, block, 3, frustums, 2, depths));
    CHECK_NEAR(depths[0].near, level.positions[5].z + 4, 1e-5);
    CHECK_NEAR(depths[2].far, 16, 0.1);
    CHECK(isinf(depths[1].near));
    CHECK(ss_box_depths(job, boxes, block, 3, frustums, 1, depths) == SS_BAD_INPUT);
    starts[3]++;
    CHECK(ss_box_discs(job, level.positions, level.radii, SURFELS, starts, 3, boxes) ==
          SS_BAD_INPUT);
}
