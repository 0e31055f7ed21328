#include "harness.h"

#include "kinematics/ik.h"
#include "kinematics/retarget.h"
#include "kinematics/sampling.h"

// A pelvis and two legs, whose ankles are 0.1 above their soles.
enum { JOINTS = 7, FEET = 2, FRAMES = 40 };
static const int32_t PARENTS[JOINTS] = {-1, 0, 1, 2, 0, 4, 5};
static const vec3s REST[JOINTS] = {
    {{0, 1.1F, 0}},     {{0.1F, 1.1F, 0}},  {{0.1F, 0.6F, 0}},  {{0.1F, 0.1F, 0}},
    {{-0.1F, 1.1F, 0}}, {{-0.1F, 0.6F, 0}}, {{-0.1F, 0.1F, 0}},
};
static const vec3s HINGES[FEET] = {{{1, 0, 0}}, {{1, 0, 0}}};

typedef struct {
    int32_t parents[JOINTS], toes[FEET];
    ss_limb_joints limbs[FEET];
    versors frames[JOINTS], turns[FRAMES * JOINTS], keys[JOINTS * FRAMES];
    ss_drive drives[JOINTS];
    ss_sole_point soles[FEET * SS_SOLE_POINTS];
    vec3s places[FRAMES * JOINTS], path[FRAMES], roots[FRAMES];
    float ankle_heights[FRAMES * FEET];
    uint8_t contacts[FRAMES * FEET];
    ss_target target;
    ss_source_motion source;
} squat;

// The source bends its knees, while its hips drift aside and stay too high for its planted feet.
static squat *new_squat(ss_arena *arena) {
    squat *it = test_alloc(arena, 1, sizeof *it);
    for (int j = 0; j < JOINTS; j++) {
        it->parents[j] = PARENTS[j];
        it->frames[j] = SS_NO_TURN;
        it->drives[j] = (ss_drive){j, j, 0};
    }
    for (int foot = 0; foot < FEET; foot++) {
        it->limbs[foot] = (ss_limb_joints){1 + 3 * foot, 2 + 3 * foot, 3 + 3 * foot};
        it->toes[foot] = -1;
        for (int k = 0; k < SS_SOLE_POINTS; k++)
            it->soles[foot * SS_SOLE_POINTS + k] =
                (ss_sole_point){3 + 3 * foot, {{REST[3 + 3 * foot].x, 0, k % 2 ? 0.2F : -0.05F}}};
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        const float angle = 0.02F * (float)frame;
        for (int j = 0; j < JOINTS; j++) {
            const float drop = 1.1F - REST[j].y, ahead = j % 3 == 2 ? 0.5F * sinf(angle) : 0;
            it->turns[frame * JOINTS + j] = SS_NO_TURN;
            it->places[frame * JOINTS + j] = (vec3s){{REST[j].x, -drop * cosf(angle), ahead}};
        }
        it->path[frame] = (vec3s){{0.003F * (float)frame, 1.2F, 0}};
        for (int foot = 0; foot < FEET; foot++) {
            it->ankle_heights[frame * FEET + foot] = 0.1F;
            it->contacts[frame * FEET + foot] = true;
        }
    }
    it->target = (ss_target){.joint_count = JOINTS,
                             .limb_count = FEET,
                             .foot_count = FEET,
                             .parents = it->parents,
                             .rest = REST,
                             .frames = it->frames,
                             .drives = it->drives,
                             .waist = -1,
                             .steady = -1,
                             .limbs = it->limbs,
                             .hinges = HINGES,
                             .toes = it->toes,
                             .soles = it->soles};
    it->source =
        (ss_source_motion){FRAMES,    JOINTS,     60,       SS_NO_TURN,        it->frames,
                           it->turns, it->places, it->path, it->ankle_heights, it->contacts};
    return it;
}

TEST(retargeting_keeps_feet_planted_and_knees_as_they_were) {
    squat *it = new_squat(arena);
    CHECK_EACH_ALLOCATION(5, ss_retarget(job, &it->target, &it->source, it->keys, it->roots));
    vec3s first[JOINTS], places[JOINTS];
    versors turns[JOINTS];
    for (int frame = 0; frame < FRAMES; frame++) {
        turns[0] = it->keys[frame];
        places[0] = it->roots[frame];
        for (int j = 1; j < JOINTS; j++) {
            const int parent = PARENTS[j];
            turns[j] = q_mul(turns[parent], it->keys[j * FRAMES + frame]);
            places[j] =
                v3_add(places[parent], q_rotate(turns[parent], v3_sub(REST[j], REST[parent])));
        }
        const ss_posture posture = {JOINTS, PARENTS, turns, places};
        for (int foot = 0; foot < FEET; foot++) {
            const int ankle = it->limbs[foot].end;
            if (frame == 0) first[ankle] = places[ankle];
            CHECK_NEAR(places[ankle].y, 0.1, 1e-3);
            CHECK(v3_distance(places[ankle], first[ankle]) < 1e-3F);
            CHECK_NEAR(ss_limb_bend(&posture, it->limbs[foot]), 0.04 * frame, 0.07);
        }
    }
}

static int32_t odd_index(void) {
    const int32_t odd[] = {-2, -1, 0, 1, 3, JOINTS - 1, JOINTS, INT32_MIN, INT32_MAX};
    return odd[test_random() % 9];
}

static float odd_number(void) {
    const float odd[] = {0, 1e30F, -1e30F, NAN, INFINITY};
    return odd[test_random() % 5];
}

TEST(retargeting_trusts_no_index_and_no_number) {
    enum { ROUNDS = 400 };
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        squat *it = new_squat(arena);
        const size_t joint = test_random() % JOINTS, foot = test_random() % FEET;
        int32_t *const indices[] = {
            &it->parents[joint],    &it->drives[joint].from, &it->drives[joint].to,
            &it->limbs[foot].upper, &it->limbs[foot].lower,  &it->limbs[foot].end,
            &it->toes[foot],        &it->soles[joint].joint, &it->target.waist,
            &it->target.steady,
        };
        float *const numbers[] = {&it->places[joint].y, &it->path[joint].x, &it->turns[joint].w,
                                  &it->source.fps, &it->drives[joint].share};
        *indices[test_random() % 10] = odd_index();
        *numbers[test_random() % 5] = odd_number();
        const ss_status status = ss_retarget(job, &it->target, &it->source, it->keys, it->roots);
        CHECK(status == SS_OK || status == SS_BAD_INPUT);
        refused += status != SS_OK;
    }
    CHECK(refused > ROUNDS / 10 && refused < ROUNDS - ROUNDS / 10);
}

TEST(a_goal_bends_a_straight_knee_ahead_and_trusts_no_index) {
    for (int round = 0; round < 2000; round++) {
        versors turns[JOINTS];
        vec3s places[JOINTS];
        for (int j = 0; j < JOINTS; j++)
            turns[j] = SS_NO_TURN, places[j] = REST[j];
        const ss_posture posture = {JOINTS, PARENTS, turns, places};
        ss_goal goal = {3, 1, 2, -1, true, .place = {{0.1F, 0.5F, 0}}, .hinge = HINGES[0]};
        if (round == 0) {
            CHECK_OK(ss_meet_goals(job, &posture, &goal, 1));
            CHECK(v3_distance(places[3], goal.place) < 1e-6F);
            CHECK(v3_distance(places[2], (vec3s){{0.1F, 0.8F, 0.4F}}) < 1e-6F);
            continue;
        }
        int32_t *const indices[] = {&goal.joint, &goal.first, &goal.lower, &goal.carrier};
        goal.lower = round % 2 ? 2 : -1;
        *indices[test_random() % 4] = odd_index();
        goal.place.z = odd_number();
        const ss_status status = ss_meet_goals(job, &posture, &goal, 1);
        CHECK(status == SS_OK || status == SS_BAD_INPUT);
    }
}

TEST(sampled_joints_leave_out_a_scale) {
    const ss_affine same = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const ss_joint_pose pose = {{1, 0, 0}, {0, 0, 0.6, 0.8}, {2, 2, 2}};
    const ss_clip clip = {1, 0, 0, 0, PARENTS, &same, &pose, &same, NULL, NULL, NULL};
    const double seconds = 0, pivot[] = {0, 0, 3};
    int32_t joint = 0;
    versors turn;
    vec3s place;
    const ss_joint_samples samples = {1, 1, &seconds, &joint, pivot, &turn, &place};
    CHECK_EACH_ALLOCATION(2, ss_sample_joints(job, &clip, &samples));
    CHECK_NEAR(turn.z, 0.6, 1e-6);
    CHECK(v3_distance(place, (vec3s){{1, 0, 6}}) < 1e-6F);
    joint = 1;
    CHECK(ss_sample_joints(job, &clip, &samples) == SS_BAD_INPUT);
}
