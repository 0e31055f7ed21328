#include "harness.h"

#include "gl/program.h"
#include "gl/refine.h"
#include "gl/render.h"

#include <epoxy/gl.h>
#include <string.h>

TEST(gl_refines_rows_of_either_width_as_the_cpu_does) {
    const ss_polygons roof = {6, 2, (const uint32_t[]){0, 3, 8},
                              (const uint32_t[]){0, 1, 2, 2, 1, 3, 4, 5}};
    float control[6 * 8];
    for (int i = 0; i < 6 * 8; i++)
        control[i] = test_random_float();
    for (int rounds = 0; rounds <= 4; rounds++) {
        ss_subdivision subdivision;
        CHECK_OK(ss_subdivision_build(job, arena, &roof, SS_CATMULL_CLARK, rounds, &subdivision));
        for (int width = 4; width <= 8; width += 4) {
            const size_t count = subdivision.refined.vertex_count * (size_t)width;
            float *cpu = test_alloc(arena, count, sizeof *cpu);
            float *gpu = test_alloc(arena, count, sizeof *gpu);
            ss_subdivision_refine(&subdivision, width, control, cpu, gpu);
            memset(gpu, 0, count * sizeof *gpu);
            CHECK_OK(ss_gl_refine_once(job, &subdivision, width, control, gpu));
            for (size_t i = 0; i < count; i++)
                CHECK_NEAR(gpu[i], cpu[i], 1e-6);
        }
    }
}

static ss_status count_groups(ss_job *job, void *context) {
    enum { GROUPS = 70001 };
    static ss_gl_program counting = {
        .name = "counting",
        .compute = {"layout(std430, binding = 0) buffer Counts { uint counts[]; };",
                    "void main() {"
                    "    if (invocation_index() % GROUP_SIZE == 255u && group_index() < 70001u)"
                    "        atomicAdd(counts[invocation_index() / GROUP_SIZE], 1u);"
                    "}"}};
    uint32_t *counts = test_alloc(context, GROUPS, sizeof *counts);
    ss_gl_buffer buffer = {0};
    CHECK_OK(ss_gl_buffer_create(job, &buffer, GROUPS * sizeof *counts, counts));
    CHECK_OK(ss_gl_use(job, &counting));
    ss_gl_buffer_bind(&buffer, 0);
    ss_gl_dispatch((size_t)GROUPS * SS_GL_GROUP_SIZE);
    CHECK_OK(ss_gl_buffer_read(job, &buffer, 0, buffer.bytes, counts));
    for (size_t group = 0; group < GROUPS; group++)
        CHECK(counts[group] == 1);
    ss_gl_buffer_delete(&buffer);
    return SS_OK;
}

TEST(gl_dispatches_more_groups_than_fit_one_dimension) {
    CHECK_OK(ss_gl_run(job, count_groups, arena));
}

static ss_status use_buffers(ss_job *job, void *context) {
    (void)context;
    ss_gl_buffer buffer = {0};
    char text[] = "abcdefg";
    CHECK_OK(ss_gl_buffer_create(job, &buffer, sizeof text, text));
    CHECK_OK(ss_gl_buffer_write(job, &buffer, 2, 2, "XY"));
    CHECK_OK(ss_gl_buffer_reserve(job, &buffer, 4));
    CHECK(ss_gl_buffer_write(job, &buffer, 7, 2, "XY") == SS_BAD_INPUT);
    CHECK(ss_gl_buffer_read(job, &buffer, SIZE_MAX, 2, text) == SS_BAD_INPUT);
    CHECK(ss_gl_buffer_reserve(job, &buffer, SIZE_MAX) == SS_PAST_LIMIT);
    CHECK_OK(ss_gl_buffer_read(job, &buffer, 1, 7, text));
    CHECK(strcmp(text, "bXYefg") == 0);
    ss_gl_buffer_delete(&buffer);
    return SS_OK;
}

TEST(gl_buffers_check_their_ranges) {
    CHECK_OK(ss_gl_run(job, use_buffers, NULL));
}

static ss_status leave_an_error(ss_job *job, void *context) {
    (void)job, (void)context;
    glEnable(GL_FLOAT);
    return SS_OK;
}

static ss_status use_program(ss_job *job, void *program) {
    return ss_gl_use(job, program);
}

TEST(gl_errors_fail_their_own_call_only) {
    static ss_gl_program faulty = {.name = "faulty", .compute = {"void main() { nonsense; }"}};
    CHECK(ss_gl_run(job, leave_an_error, NULL) == SS_NO_DEVICE && strstr(job->message, "0x0500"));
    CHECK(ss_gl_run(job, use_program, &faulty) == SS_NO_DEVICE && strstr(job->message, "nonsense"));
    CHECK_OK(ss_gl_run(job, use_buffers, NULL));
    ss_gl_shutdown();
    CHECK(ss_gl_run(job, use_buffers, NULL) == SS_NO_DEVICE);
}

static bool cancel_at_third_poll(void *polls, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return ++*(int *)polls != 3;
}

TEST(gl_renders_again_after_a_cancelled_picture) {
    enum { WIDTH = 15, HEIGHT = 9 };
    const ss_gl_surfels disc = {1, (const float[]){0, 0, 10}, (const float[]){0, 0, -1},
                                (const float[]){1}, (const uint8_t[]){0, 255, 0}};
    const ss_gl_view view = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                             .focal_length = 30,
                             .axis_x = WIDTH / 2.0F,
                             .axis_y = HEIGHT / 2.0F};
    uint8_t picture[HEIGHT][WIDTH][4];
    int polls = 0;
    *job = (ss_job){.progress = cancel_at_third_poll, .context = &polls};
    CHECK(ss_gl_render(job, &disc, view, WIDTH, HEIGHT, picture[0][0]) == SS_CANCELLED);
    CHECK_OK(ss_gl_render(job, &disc, view, WIDTH, HEIGHT, picture[0][0]));
    CHECK(picture[4][7][1] > 200 && picture[4][7][3] == 255 && picture[4][2][3] == 0);
}
