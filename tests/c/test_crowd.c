#include "detail/crowd.h"
#include "harness.h"

// A quarter turn about z, an even scale and a move along x.
static ss_transform turned(double scale, double x) {
    return (ss_transform){{{0, -scale, 0, x}, {scale, 0, 0, 0}, {0, 0, scale, 0}, {0, 0, 0, 1}}};
}

static ss_transform moved(double x) {
    return (ss_transform){{{1, 0, 0, x}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
}

static const ss_box BOXES[] = {{{{0, 0, 0}}, {{1, 2, 3}}}, {{{4, 0, 0}}, {{1, 1, 1}}}};

TEST(members_are_bounded_along_the_lens) {
    const ss_transform transforms[] = {moved(0), moved(1), turned(2, 10), turned(2, 10)};
    const double lens[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 100}};
    ss_member_bounds bounds[2];
    ss_bound_members(&(ss_crowd){2, 2, transforms, BOXES}, lens, bounds);
    CHECK(bounds[0].low[0] == -1 && bounds[0].high[0] == 6 && bounds[0].scale == 1);
    CHECK(bounds[1].low[0] == 6 && bounds[1].high[1] == 10 && bounds[1].low[2] == 94);
    CHECK(bounds[1].scale == 2);
}

TEST(poses_match_wherever_they_stand) {
    const ss_transform transforms[] = {moved(0), moved(0), turned(2, 10), turned(2, 10), moved(5),
                                       moved(6), moved(0), moved(0.95),   moved(0),      moved(-1)};
    const ss_crowd crowd = {5, 2, transforms, BOXES};
    uint32_t members[] = {0, 1, 2, 3, 4};
    const double limits[] = {0.1, 0.1, 0.1, 0.1, 0.1};
    int32_t matches[5];
    ss_transform placements[5];
    ss_posed_box known[2 * 2];
    const ss_pose_requests requests = {5, members, limits, matches, placements};
    CHECK_OK(ss_match_poses(job, &crowd, 0, &requests, &(ss_pose_table){known, 0, 2}));
    CHECK(matches[0] == 0 && matches[1] == 0 && matches[2] == 1 && matches[3] == 1);
    CHECK(matches[4] == -1);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            CHECK_NEAR(placements[1].rows[i][j], transforms[2].rows[i][j], 1e-6);
    CHECK_EACH_ALLOCATION(1,
                          ss_match_poses(job, &crowd, 0, &requests, &(ss_pose_table){known, 0, 2}));
    CHECK(ss_match_poses(job, &crowd, 2, &requests, &(ss_pose_table){known, 0, 2}) == SS_BAD_INPUT);
    members[4] = 5;
    CHECK(ss_match_poses(job, &crowd, 0, &requests, &(ss_pose_table){known, 0, 2}) == SS_BAD_INPUT);
}
