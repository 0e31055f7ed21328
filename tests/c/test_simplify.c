#include "harness.h"

#include "simplify/decimation.h"
#include "simplify/simplify.h"

#include <string.h>

enum { SIDE = 16, VERTICES = SIDE * SIDE, FACES = 2 * VERTICES, POINTS = 600 };

static ss_triangles torus(ss_arena *arena) {
    ss_triangles mesh = {VERTICES, FACES, test_alloc(arena, VERTICES, sizeof(vec3s)),
                         test_alloc(arena, FACES, 3 * sizeof(uint32_t))};
    for (uint32_t k = 0; k < VERTICES; k++) {
        const uint32_t row = k / SIDE, column = k % SIDE, beside = row * SIDE + (column + 1) % SIDE;
        const float u = 2 * GLM_PIf * (float)row / SIDE, v = 2 * GLM_PIf * (float)column / SIDE;
        mesh.vertices[k] = (vec3s){{(2 + cosf(v)) * cosf(u), (2 + cosf(v)) * sinf(u), sinf(v)}};
        const uint32_t above = (k + SIDE) % VERTICES, across = (beside + SIDE) % VERTICES;
        const uint32_t quad[] = {k, above, across, k, across, beside};
        memcpy(mesh.corners + 6 * (size_t)k, quad, sizeof quad);
    }
    return mesh;
}

static ss_status decimate_torus(ss_job *job, const ss_triangles *whole, uint32_t *corners) {
    ss_triangles mesh = *whole;
    mesh.corners = memcpy(corners, whole->corners, sizeof *corners * 3 * FACES);
    SS_TRY(ss_decimate(job, &mesh, FACES / 4));
    CHECK(mesh.face_count <= FACES / 4 && mesh.face_count > FACES / 5);
    return SS_OK;
}

// Six of the allocations are ours, and the others meshoptimizer's.
TEST(simplifying_survives_each_failed_allocation_within_meshoptimizer) {
    const ss_triangles whole = torus(arena);
    uint32_t *corners = test_alloc(arena, FACES, 3 * sizeof *corners);
    CHECK_EACH_ALLOCATION(12, decimate_torus(job, &whole, corners));
}

// There are too many allocations to fail each.
static ss_triangles simplify_under_failures(ss_job *job, ss_arena *arena,
                                            const ss_simplify_input *input) {
    for (long allowed = 0;; allowed += 7) {
        ss_proxy proxy;
        test_fail_allocation(allowed);
        const ss_status status = ss_simplify(job, arena, input, &proxy);
        const bool failed = test_allocation_failed();
        CHECK(status == (failed ? SS_NO_MEMORY : SS_OK));
        if (!failed) return proxy.mesh;
    }
}

TEST(simplifying_keeps_the_hole_of_a_torus_or_gives_up_cleanly) {
    const ss_triangles whole = torus(arena);
    const ss_simplify_input input = {.faces = 100,
                                     .mesh = {.vertex_count = VERTICES,
                                              .face_count = FACES,
                                              .vertices = whole.vertices,
                                              .faces = whole.corners}};
    const ss_triangles proxy = simplify_under_failures(job, arena, &input);
    CHECK(proxy.face_count == 100 && proxy.vertex_count == 50);
}

TEST(simplifying_closes_a_scanned_ball_or_gives_up_cleanly) {
    vec3s *places = test_alloc(arena, POINTS, sizeof *places);
    for (int k = 0; k < POINTS; k++)
        places[k] = v3_on_spiral(k, POINTS + POINTS / 8);
    const ss_simplify_input input = {.faces = 100,
                                     .capture = {.count = POINTS, .positions = places}};
    const ss_triangles proxy = simplify_under_failures(job, arena, &input);
    CHECK(proxy.face_count == 100 && proxy.vertex_count == 52);
}

TEST(simplifying_takes_any_tangle_of_triangles) {
    enum { PLACES = 24, TANGLED = 150 };
    vec3s places[PLACES];
    uint32_t corners[3 * TANGLED];
    for (int round = 0; round < 2; round++) {
        for (int k = 0; k < 3 * PLACES; k++)
            places[k / 3].raw[k % 3] = (float)(test_random() % 4);
        for (int k = 0; k < 3 * TANGLED; k++)
            corners[k] = (uint32_t)(test_random() % PLACES);
        const ss_simplify_input input = {.faces = 4 + test_random() % TANGLED,
                                         .mesh = {.vertex_count = PLACES,
                                                  .face_count = TANGLED,
                                                  .vertices = places,
                                                  .faces = corners}};
        ss_proxy proxy;
        CHECK_OK(ss_simplify(job, arena, &input, &proxy));
        CHECK(proxy.mesh.face_count <= input.faces);
    }
}
