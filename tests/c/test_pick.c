#include "harness.h"

#include "pick/flood.h"
#include "pick/pick.h"

#include <string.h>

enum { POINTS = 3000 };

static float between(float low, float high) {
    return low + (high - low) * test_random_float();
}

// Points lie all round the eye, some have no size, and some are huge or not finite.
static ss_pick_scene odd_scene(ss_arena *arena, bool is_gaussian) {
    vec3s *positions = test_alloc(arena, POINTS, sizeof *positions);
    vec3s *normals = test_alloc(arena, POINTS, sizeof *normals);
    vec3s *scales = test_alloc(arena, POINTS, sizeof *scales);
    float *radii = test_alloc(arena, POINTS, sizeof *radii);
    float *opacity = test_alloc(arena, POINTS, sizeof *opacity);
    float *rotations = test_alloc(arena, POINTS, 4 * sizeof *rotations);
    const float odd[] = {0, 1e-30F, 1e12F, 1e30F, INFINITY, NAN};
    for (size_t i = 0; i < POINTS; i++) {
        positions[i] = (vec3s){{between(-2, 2), between(-2, 2), between(-2, 4)}};
        normals[i] = v3_unit(positions[i]);
        radii[i] = i % 200 ? between(0, 0.2F) : odd[test_random() % 6];
        if (i % 101 == 0) positions[i].raw[i % 3] = odd[test_random() % 6];
        scales[i] = (vec3s){{radii[i] / 2, radii[i] / 5, 0}};
        opacity[i] = test_random_float();
        rotations[4 * i + i % 4] = 1;
    }
    return (ss_pick_scene){POINTS,
                           positions,
                           normals,
                           radii,
                           is_gaussian ? scales : NULL,
                           rotations,
                           opacity,
                           .to_x = {{40, 0, 50, 0}},
                           .to_y = {{0, 40, 35, 0}},
                           .to_w = {{0, 0, 1, 0}},
                           .to_depth = {{0, 0, 1, 0}},
                           .furthest = INFINITY,
                           .width = 100,
                           .height = 70};
}

TEST(picking_the_visible_side_gives_some_of_what_picking_through_does) {
    size_t total = 0;
    for (int round = 0; round < 40; round++) {
        const ss_pick_scene scene = odd_scene(arena, round % 2);
        vec2s corners[9];
        for (int i = 0; i < 9; i++)
            corners[i] = (vec2s){{between(-40, 140), between(-40, 110)}};
        ss_outline outline = {corners, 1 + (size_t)round % 9, .radius = round % 4 < 2 ? 0 : 9};
        uint32_t *all, *seen;
        size_t all_count, seen_count, matched = 0;
        CHECK_OK(ss_pick(job, arena, &scene, &outline, false, &all, &all_count));
        CHECK_OK(ss_pick(job, arena, &scene, &outline, true, &seen, &seen_count));
        for (size_t i = 0; i < all_count && matched < seen_count; i++)
            matched += all[i] == seen[matched];
        CHECK(matched == seen_count);
        total += seen_count;
    }
    CHECK(total > 100);
}

TEST(picking_survives_each_failed_allocation) {
    const ss_pick_scene scene = odd_scene(arena, true);
    const vec2s path[] = {{{20, 20}}, {{70, 50}}};
    ss_status status = SS_NO_MEMORY;
    long allowed = 0;
    for (; status == SS_NO_MEMORY; allowed++) {
        ss_outline outline = {path, 2, .radius = 20};
        uint32_t *rows;
        size_t count;
        test_fail_allocation(allowed);
        status = ss_pick(job, arena, &scene, &outline, true, &rows, &count);
    }
    CHECK(status == SS_OK && allowed > 10);
}

TEST(a_click_among_odd_points_gives_a_row_and_survives_each_failed_allocation) {
    for (int is_gaussian = 0; is_gaussian < 2; is_gaussian++) {
        const ss_pick_scene scene = odd_scene(arena, is_gaussian);
        const vec2s place = {{50, 35}};
        uint32_t row = SS_NONE;
        CHECK_EACH_ALLOCATION(5, ss_pick_at(job, &scene, place, &row));
        CHECK(row < POINTS);
    }
}

TEST(a_flood_stays_on_its_sheet_and_survives_each_failed_allocation) {
    vec3s positions[POINTS];
    bool is_taken[POINTS];
    for (int i = 0; i < POINTS; i++) {
        const int cell = i / 2, row = cell / 50;
        positions[i] = (vec3s){{(float)(cell % 50), (float)row, (float)(i % 2 * 4)}};
        is_taken[i] = fabsf(positions[i].x - 20) > 2;
    }
    ss_adjacency adjacency;
    CHECK_EACH_ALLOCATION(10, ss_adjacency_of(job, arena, positions, POINTS, &adjacency));
    CHECK_EACH_ALLOCATION(2, ss_flood(job, &adjacency, 1, is_taken));
    for (int i = 0; i < POINTS; i++)
        CHECK(is_taken[i] == (i % 2 && positions[i].x < 18));
}

TEST(a_flood_trusts_no_index) {
    uint32_t points[] = {1, 0}, neighbors[2 * SS_FLOOD_NEIGHBORS];
    memset(neighbors, 0x7F, sizeof neighbors);
    const ss_adjacency adjacency = {2, points, neighbors};
    bool is_taken[] = {true, true};
    CHECK(ss_flood(job, &adjacency, 2, is_taken) == SS_BAD_INPUT);
    CHECK_OK(ss_flood(job, &adjacency, 0, is_taken));
    CHECK(is_taken[0] && !is_taken[1]);
    points[0] = 2;
    CHECK(ss_flood(job, &adjacency, 0, is_taken) == SS_BAD_INPUT);
}
