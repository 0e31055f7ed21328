#include "models.h"

#include "play/cpu.h"
#include "play/skeleton.h"

// The cloth's first triangle belongs to block 0, and its last vertex to blocks 1 and 2.
static const uint32_t starts[] = {0, 1, 2, 3, 5}, blocks[] = {0, 0, 0, 1, 2};
static const float weights[] = {1, 1, 1, 0.75F, 0.25F};
static const ss_weight_table table = {4, 5, starts, blocks, weights};

static ss_bake_input skinned_cloth(ss_arena *arena) {
    return (ss_bake_input){.source = painted_cloth(arena).source,
                           .count = 2000,
                           .weighted = {.block_count = 3, .table = table},
                           .with_weights = true};
}

TEST(a_skin_bakes_and_plays_with_either_blend) {
    const ss_bake_input input = skinned_cloth(arena);
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    CHECK_NEAR((double)baked.structure.soft_count / (double)baked.count, 0.5, 0.05);
    ss_model model = model_of(&baked);
    for (int linear = 0; linear < 2; linear++) {
        model.carrier = (ss_carrier){
            input.source.vertices, table, {4, 0, starts, NULL}, SS_CATMULL_CLARK, linear};
        CHECK(play(job, arena, &model, ss_cpu_backend, 100000) > 0);
    }
    model.carrier.table.entry_count = 4;
    ss_player player;
    CHECK(ss_player_open(job, &model, ss_cpu_backend, &player) == SS_BAD_INPUT);
    ss_player_close(&player);
}

TEST(a_skin_bakes_and_opens_whichever_allocation_failed_before) {
    ss_bake_input input = skinned_cloth(arena);
    input.count = 100;
    ss_baked baked;
    CHECK_EACH_ALLOCATION(50, ss_bake(job, arena, &input, &baked));
    ss_model model = model_of(&baked);
    model.carrier =
        (ss_carrier){input.source.vertices, table, {4, 0, starts, NULL}, SS_CATMULL_CLARK, true};
    CHECK_EACH_ALLOCATION(20, open_and_pose(job, arena, &model, ss_cpu_backend));
}

TEST(a_skin_with_a_missing_joint_or_vertex_is_refused) {
    ss_bake_input input = skinned_cloth(arena);
    ss_baked baked;
    input.weighted.block_count = 2;
    CHECK(ss_bake(job, arena, &input, &baked) == SS_BAD_INPUT);
    input.weighted =
        (ss_weighted_surface){.block_count = 3, .table = {3, 3, starts, blocks, weights}};
    CHECK(ss_bake(job, arena, &input, &baked) == SS_BAD_INPUT);
}

TEST(a_long_chain_of_joints_needs_no_stack) {
    enum { COUNT = 65535 };
    int32_t *parents = test_alloc(arena, COUNT, sizeof *parents);
    ss_transform *matrices = test_alloc(arena, COUNT, sizeof *matrices);
    for (int32_t joint = 0; joint < COUNT; joint++) {
        parents[joint] = joint + 1 < COUNT ? joint + 1 : -1;
        matrices[joint] = (ss_transform){{{1, 0, 0, 1}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    }
    CHECK_EACH_ALLOCATION(1, ss_chain_joints(job, COUNT, parents, matrices));
    CHECK(matrices[0].rows[0][3] == COUNT);
    parents[COUNT - 1] = 0;
    CHECK(ss_chain_joints(job, COUNT, parents, matrices) == SS_BAD_INPUT);
}
