#include "harness.h"

#include "geometry/graph.h"
#include "geometry/kdtree.h"
#include "geometry/nearest.h"
#include "geometry/triangle_tree.h"

static bool is_odd(const void *context, uint32_t id) {
    (void)context;
    return id % 2;
}

static vec3s random_point(float steps) {
    return (vec3s){{floorf(test_random_float() * steps), floorf(test_random_float() * steps),
                    test_random_float()}};
}

TEST(kdtree_finds_what_brute_force_does) {
    for (size_t count = 0; count < 5000; count = 3 * count + 1) {
        vec3s *positions = test_alloc(arena, count, sizeof *positions);
        ss_kd_point *points = test_alloc(arena, count, sizeof *points);
        for (uint32_t i = 0; i < count; i++) {
            positions[i] = i % 5 == 4 ? positions[0] : random_point(4);
            points[i] = (ss_kd_point){positions[i], i};
        }
        ss_kdtree tree;
        CHECK_OK(ss_kdtree_build(arena, points, count, &tree));
        for (int query = 0; query < 200; query++) {
            const vec3s at = random_point(6);
            const float reach2 = query % 2 ? INFINITY : 0.5F;
            float best = INFINITY;
            for (size_t i = 1; i < count; i += 2)
                best = fminf(best, v3_distance2(at, positions[i]));
            const uint32_t found = ss_kdtree_nearest(&tree, at, reach2, is_odd, NULL);
            CHECK((found == SS_NONE) == (best > reach2 || count < 2));
            if (found != SS_NONE) CHECK(v3_distance2(at, positions[found]) == best);
        }
    }
}

TEST(kdtree_neighbors_leave_no_nearer_point_out) {
    enum { QUERIES = 40, K = 5 };
    for (size_t count = 0; count < 100000; count = 6 * count + 1) {
        ss_kd_point *points = test_alloc(arena, count, sizeof *points);
        for (uint32_t i = 0; i < count; i++)
            points[i] = (ss_kd_point){random_point(4), i};
        vec3s queries[QUERIES];
        for (int q = 0; q < QUERIES; q++)
            queries[q] = random_point(6);
        ss_kdtree tree;
        uint32_t ids[QUERIES][K];
        float distances[QUERIES][K];
        CHECK_EACH_ALLOCATION(1, ss_kdtree_build(arena, points, count, &tree));
        CHECK_EACH_ALLOCATION(
            0, ss_kdtree_neighbors(job, &tree, queries, QUERIES, K, *ids, *distances));
        for (int q = 0; q < QUERIES; q++) {
            size_t listed = 0;
            for (size_t i = 0; i < count; i++) {
                const float distance = v3_distance(queries[q], points[i].position);
                int place = 0;
                while (place < K && ids[q][place] != points[i].id)
                    place++;
                CHECK(place < K ? distance == distances[q][place]
                                : distance >= distances[q][K - 1]);
                listed += place < K;
            }
            CHECK(listed == (count < K ? count : K));
        }
    }
}

// A strip that is held at 0 on one side and at c on the other rises linearly.
TEST(multigrid_solves_a_ramp) {
    enum { SIDE = 120, COUNT = SIDE * SIDE };
    ss_graph graph = {COUNT, test_alloc(arena, COUNT, sizeof(size_t)),
                      test_alloc(arena, COUNT, sizeof(uint32_t)),
                      test_alloc(arena, (size_t)4 * COUNT, sizeof(ss_arc)),
                      test_alloc(arena, COUNT, sizeof(float))};
    ss_channels *b = test_alloc(arena, COUNT, sizeof *b), *x = test_alloc(arena, COUNT, sizeof *x);
    size_t arcs = 0;
    for (uint32_t node = 0; node < COUNT; node++) {
        const uint32_t column = node % SIDE, row = node / SIDE;
        graph.starts[node] = arcs;
        if (column > 0) graph.arcs[arcs++] = (ss_arc){node - 1, 1};
        if (column < SIDE - 1) graph.arcs[arcs++] = (ss_arc){node + 1, 1};
        if (row > 0) graph.arcs[arcs++] = (ss_arc){node - SIDE, row % 7 ? 1 : 500};
        if (row < SIDE - 1) graph.arcs[arcs++] = (ss_arc){node + SIDE, (row + 1) % 7 ? 1 : 500};
        graph.degrees[node] = (uint32_t)(arcs - graph.starts[node]);
        graph.anchors[node] = column == 0 || column == SIDE - 1;
        for (int c = 0; c < SS_CHANNELS && column == SIDE - 1; c++)
            b[node][c] = (float)c;
    }
    ss_multigrid *solver;
    CHECK_OK(ss_multigrid_build(job, arena, &graph, &solver));
    CHECK_OK(ss_multigrid_solve(job, solver, b, x));
    for (int node = 0; node < COUNT; node++)
        for (int c = 0; c < SS_CHANNELS; c++)
            CHECK_NEAR(x[node][c], c * (node % SIDE + 1.0) / (SIDE + 1), 1e-3 * c);
}

// A chain in which most nodes are alone, and some are hubs with more arcs than a row holds. Every
// node is held towards c, so that is the solution.
TEST(multigrid_copes_with_lone_nodes_and_hubs) {
    enum { COUNT = 30000, STRIDE = 3, HUB = 50 * STRIDE };
    ss_graph graph = {COUNT, test_alloc(arena, COUNT, sizeof(size_t)),
                      test_alloc(arena, COUNT, sizeof(uint32_t)),
                      test_alloc(arena, (size_t)COUNT * 64, sizeof(ss_arc)),
                      test_alloc(arena, COUNT, sizeof(float))};
    ss_channels *b = test_alloc(arena, COUNT, sizeof *b), *x = test_alloc(arena, COUNT, sizeof *x);
    ss_arc_memory memory = {0};
    for (uint32_t node = 0; node < COUNT; node++) {
        graph.starts[node] = (size_t)64 * node;
        graph.anchors[node] = node % STRIDE || node % 3000 == 0;
        for (int c = 0; c < SS_CHANNELS; c++)
            b[node][c] = graph.anchors[node] * (float)c;
        const uint32_t earlier[2] = {node - STRIDE, node / HUB * HUB};
        for (int k = 0; k < 4 && node % STRIDE == 0 && node > 0; k++) {
            const uint32_t from = k % 2 ? node : earlier[k / 2], to = node + earlier[k / 2] - from;
            graph.degrees[from] = ss_add_arc(memory, graph.arcs + graph.starts[from],
                                             graph.degrees[from], from, (ss_arc){to, 1});
        }
    }
    ss_multigrid *solver;
    CHECK_OK(ss_multigrid_build(job, arena, &graph, &solver));
    CHECK_OK(ss_multigrid_solve(job, solver, b, x));
    for (int node = 0; node < COUNT; node++)
        for (int c = 0; c < SS_CHANNELS; c++)
            CHECK_NEAR(x[node][c], c, 0.02 * c);
}

TEST(the_nearest_place_on_a_grid_is_straight_below) {
    for (int side = 1; side < 40; side = 2 * side + 1) {
        const size_t cells = (size_t)side * (size_t)side;
        vec3s *vertices = test_alloc(arena, 4 * cells, sizeof *vertices);
        int32_t(*triangles)[6] = test_alloc(arena, cells, sizeof *triangles);
        for (int cell = 0; cell < side * side; cell++) {
            for (int k = 0; k < 4; k++) {
                const int x = cell % side + k % 2, y = cell / side + k / 2;
                vertices[4 * cell + k] = (vec3s){{(float)x, (float)y, 0}};
            }
            for (int k = 0; k < 6; k++)
                triangles[cell][k] = 4 * cell + k / 3 + k % 3;
        }
        const vec3s point = {{(float)side * test_random_float(), 0.3F * (float)side, 2}};
        const ss_nearest_input input = {4 * cells, vertices, 2 * cells, *triangles, 1, &point};
        int32_t found;
        float weights[3];
        CHECK_EACH_ALLOCATION(1, ss_nearest_on_mesh(job, &input, &found, weights));
        const int32_t *c = input.triangles + 3 * (size_t)found;
        const vec3s place =
            v3_barycentric(vertices[c[0]], vertices[c[1]], vertices[c[2]], weights[1], weights[2]);
        CHECK_NEAR(v3_distance(place, (vec3s){{point.x, point.y, 0}}), 0, 1e-4);
        triangles[0][0] = -1;
        CHECK(ss_nearest_on_mesh(job, &input, &found, weights) == SS_BAD_INPUT);
    }
}

TEST(the_triangle_tree_finds_what_a_search_of_every_triangle_does) {
    enum { COUNT = 300, CORNERS = 3 * COUNT };
    vec3s vertices[CORNERS];
    int32_t triangles[CORNERS];
    for (int32_t i = 0; i < CORNERS; i++) {
        triangles[i] = i;
        for (int axis = 0; axis < 3; axis++)
            vertices[i].raw[axis] =
                i % 3 ? vertices[i - 1].raw[axis] + test_random_float() : 9 * test_random_float();
    }
    ss_triangle_tree tree, singles[COUNT];
    CHECK_EACH_ALLOCATION(
        2, ss_triangle_tree_build(job, arena, vertices, CORNERS, triangles, COUNT, &tree));
    for (size_t t = 0; t < COUNT; t++)
        CHECK_OK(ss_triangle_tree_build(job, arena, vertices, CORNERS, triangles + 3 * t, 1,
                                        &singles[t]));
    for (int32_t guess = -1; guess < 100; guess++) {
        const vec3s point = {
            {12 * test_random_float(), 12 * test_random_float(), 12 * test_random_float()}};
        float least = INFINITY;
        for (size_t t = 0; t < COUNT; t++)
            least = fminf(least, ss_triangle_tree_closest(&singles[t], point, -1).distance2);
        CHECK_NEAR(ss_triangle_tree_closest(&tree, point, guess).distance2, least, 1e-5);
    }
}

static bool count_visit(const void *context, uint32_t id) {
    (void)id;
    ++**(size_t *const *)context;
    return true;
}

TEST(kdtree_takes_one_of_a_pile_of_duplicates) {
    enum { COUNT = 100000 };
    ss_kd_point *points = test_alloc(arena, COUNT, sizeof *points);
    for (uint32_t i = 0; i < COUNT; i++)
        points[i] = (ss_kd_point){{{1, 2, 3}}, i};
    ss_kdtree tree;
    CHECK_OK(ss_kdtree_build(arena, points, COUNT, &tree));
    for (int query = 0; query < 20; query++) {
        size_t visits = 0, *counter = &visits;
        CHECK(ss_kdtree_nearest(&tree, random_point(6), INFINITY, count_visit, &counter) < COUNT);
        CHECK(visits == 1);
    }
}
