#include "harness.h"

#include "base/cpu.h"
#include "spring/spring.h"

#include <string.h>

enum { BLOCKS = 5, TICKS = 24, STATE = (BLOCKS + 1) * SS_SPRING_STATE_COLUMNS };

static float *random_floats(ss_arena *arena, size_t count) {
    float *values = test_alloc(arena, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = test_random_float();
    return values;
}

static double *identities(ss_arena *arena, size_t count) {
    double *matrices = test_alloc(arena, 16 * count, sizeof *matrices);
    for (size_t i = 0; i < 16 * count; i++)
        matrices[i] = i % 16 % 5 == 0;
    return matrices;
}

// A chain of random clouds, with a pair given twice and a block paired with itself. The last block
// has no surfels.
static ss_spring_input chain(ss_arena *arena, size_t surfel_count) {
    static const int32_t pairs[] = {0, 1, 1, 2, 2, 3, 3, 4, 1, 0, 2, 2, 0, 2};
    int32_t *owners = test_alloc(arena, surfel_count, sizeof *owners);
    float *normals = test_alloc(arena, 3 * surfel_count, sizeof *normals);
    for (size_t i = 0; i < surfel_count; i++) {
        owners[i] = (int32_t)(test_random() % (BLOCKS - 1));
        normals[3 * i + test_random() % 3] = 1;
    }
    return (ss_spring_input){
        .surfel_count = surfel_count,
        .positions = random_floats(arena, 3 * surfel_count),
        .normals = normals,
        .radii = random_floats(arena, surfel_count),
        .owners = owners,
        .block_count = BLOCKS,
        .centers = random_floats(arena, (size_t)3 * BLOCKS),
        .pair_count = sizeof pairs / sizeof *pairs / 2,
        .pairs = pairs,
        .stiffness = 100,
        .shear = 5,
        .bending = 0.01,
        .gravity = {0, -9.81, 0},
        .floor = -INFINITY,
    };
}

TEST(springs_leave_free_fall_alone) {
    const ss_spring_input input = chain(arena, 300);
    ss_springs *springs;
    double state[STATE];
    float transforms[BLOCKS][16];
    CHECK_OK(ss_springs_build(job, arena, &input, &springs));
    ss_springs_start(springs, NULL, state);
    const ss_spring_controls second = {.tick_count = SS_SPRING_TICKS_PER_SECOND};
    CHECK_OK(ss_springs_advance(job, springs, &second, state));
    ss_springs_transforms(springs, state, state, 0, transforms[0]);
    for (int i = 0; i < BLOCKS; i++)
        CHECK_NEAR(transforms[i][7], -9.81 / 2, 0.01);
}

TEST(springs_with_every_force_give_the_same_state_in_any_batches_and_kernels) {
    static const size_t surfel_counts[] = {1, 7, 12000};
    for (size_t trial = 0; trial < 3; trial++) {
        ss_spring_input input = chain(arena, surfel_counts[trial]);
        input.pin_count = input.muscle_count = 1;
        input.pins = (const int32_t[]){0};
        input.muscle_blocks = (const int32_t[]){3};
        input.muscle_targets = identities(arena, 1);
        input.muscle_strengths = (const double[]){10, 10};
        input.anchor = input.damping = input.gusts = input.friction = input.floor = 0.5;
        double steady[4 * (TICKS + 1)], at_once[STATE], in_steps[STATE];
        for (size_t i = 0; i < sizeof steady / sizeof *steady; i++)
            steady[i] = 0.6;
        ss_spring_controls controls = {TICKS, identities(arena, TICKS + 1), steady, steady, 1,
                                       steady};
        ss_springs *springs;
        if (trial == 1) CHECK_EACH_ALLOCATION(5, ss_springs_build(job, arena, &input, &springs));
        CHECK_OK(ss_springs_build(job, arena, &input, &springs));
        ss_springs_start(springs, controls.pins, at_once);
        memcpy(in_steps, at_once, sizeof in_steps);
        CHECK_EACH_ALLOCATION(1, ss_springs_advance(job, springs, &controls, at_once));
        controls.tick_count = 1;
        for (int tick = 0; tick < TICKS; tick++) {
            ss_allow_simd(tick % 2);
            CHECK_OK(ss_springs_advance(job, springs, &controls, in_steps));
        }
        for (int i = 0; i < STATE; i++)
            CHECK(at_once[i] == in_steps[i]);
    }
}

static bool refuse(void *context, const char *stage, double fraction) {
    (void)context, (void)stage, (void)fraction;
    return false;
}

TEST(springs_that_are_cancelled_keep_their_state) {
    const ss_spring_input input = chain(arena, 50);
    ss_springs *springs;
    double state[STATE], start[STATE];
    CHECK_OK(ss_springs_build(job, arena, &input, &springs));
    ss_springs_start(springs, NULL, state);
    memcpy(start, state, sizeof start);
    job->progress = refuse;
    const ss_spring_controls ages = {.tick_count = 1000000000};
    CHECK(ss_springs_advance(job, springs, &ages, state) == SS_CANCELLED);
    for (int i = 0; i < STATE; i++)
        CHECK(state[i] == start[i]);
    CHECK(ss_springs_build(job, arena, &input, &springs) == SS_CANCELLED);
}

TEST(springs_refuse_blocks_that_do_not_exist) {
    ss_spring_input input = chain(arena, 50);
    ss_springs *springs;
    input.pin_count = 1;
    input.pins = (const int32_t[]){BLOCKS};
    CHECK(ss_springs_build(job, arena, &input, &springs) == SS_BAD_INPUT);
}
