#include "harness.h"

#include "isolate/isolate.h"

enum { BALL = 1500, SIDE = 40, COUNT = BALL + SIDE * SIDE };

TEST(isolating_finds_a_ball_over_a_floor_or_gives_up_cleanly_at_every_allocation) {
    vec3s *places = test_alloc(arena, COUNT, sizeof *places);
    for (int k = 0; k < BALL; k++)
        places[k] = v3_add(v3_on_spiral(k, BALL), (vec3s){{0, 1.5F, 0}});
    for (int k = 0; k < SIDE * SIDE; k++) {
        const int row = k / SIDE, column = k % SIDE;
        places[BALL + k] = (vec3s){{0.2F * (float)row - 4, 0, 0.2F * (float)column - 4}};
    }
    const ss_isolate_input input = {.count = COUNT, .positions = places};
    ss_status status = SS_NO_MEMORY;
    for (int allowed = 0; status == SS_NO_MEMORY; allowed++) {
        ss_arena own = {0};
        ss_isolated found;
        test_fail_allocation(allowed);
        status = ss_isolate(job, &own, &input, &found);
        int wrong = 0;
        for (int k = 0; status == SS_OK && k < COUNT; k++)
            wrong += found.is_subject[k] != (k < BALL);
        ss_arena_free(&own);
        CHECK(wrong < BALL / 50);
    }
    CHECK_OK(status);
}
