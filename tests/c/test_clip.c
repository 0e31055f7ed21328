#include "harness.h"

#include "play/clip.h"

static const ss_affine SAME = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
static const ss_joint_pose STILL = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

TEST(a_clip_turns_a_child_about_its_parent_the_short_way) {
    const int32_t parents[] = {-1, 0};
    ss_affine bases[] = {SAME, SAME}, unbind[] = {SAME, SAME}, out[2];
    const ss_joint_pose defaults[] = {STILL, STILL};
    bases[1].rows[0][3] = 2;
    // A quarter turn about z, given by the far one of its two quaternions.
    const float times[] = {1, 3}, values[] = {0, 0, 0, 1, 0, 0, -5, -5};
    const ss_channel channel = {0, SS_ROTATION, SS_LINEAR, 2, 0, 0};
    const ss_clip clip = {2, 1, 2, 8, parents, bases, defaults, unbind, &channel, times, values};
    for (int step = 0; step <= 8; step++) {
        const double seconds = step / 2.0, angle = M_PI / 4 * fmin(fmax(seconds - 1, 0), 2);
        CHECK_OK(ss_clip_pose(job, &clip, seconds, out));
        CHECK_NEAR(out[1].rows[0][3], 2 * cos(angle), 1e-12);
        CHECK_NEAR(out[1].rows[1][3], 2 * sin(angle), 1e-12);
    }
    test_fail_allocation(0);
    CHECK(ss_clip_pose(job, &clip, 0, out) == SS_NO_MEMORY);
}

static int32_t odd_index(int32_t end) {
    const int32_t odd[] = {-1, INT32_MIN, INT32_MAX, INT32_MAX / 3, end};
    return test_random() % 8 ? (int32_t)(test_random() % (uint64_t)end) : odd[test_random() % 5];
}

TEST(a_clip_trusts_no_index_and_no_time) {
    enum { TIMES = 6, VALUES = 40, ROUNDS = 20000 };
    float *times = test_alloc(arena, TIMES, sizeof *times);
    float *values = test_alloc(arena, VALUES, sizeof *values);
    const ss_affine same[] = {SAME, SAME};
    const ss_joint_pose defaults[] = {STILL, STILL};
    const double odd[] = {NAN, INFINITY, -INFINITY, 0.5};
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        times[round % TIMES] = round % 7 ? test_random_float() : (float)odd[test_random() % 4];
        values[round % VALUES] = test_random_float();
        const int32_t parents[] = {-1, odd_index(1)};
        const ss_channel channel = {odd_index(2), odd_index(3),     odd_index(3),
                                    odd_index(5), odd_index(TIMES), odd_index(VALUES)};
        const ss_clip clip = {2,        1,    TIMES,    VALUES, parents, same,
                              defaults, same, &channel, times,  values};
        ss_affine out[2];
        const double seconds = round % 5 ? test_random_float() : odd[test_random() % 4];
        const ss_status status = ss_clip_pose(job, &clip, seconds, out);
        CHECK(status == SS_OK || status == SS_BAD_INPUT);
        refused += status != SS_OK;
    }
    CHECK(refused > ROUNDS / 10 && refused < ROUNDS - ROUNDS / 10);
}
