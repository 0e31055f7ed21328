#include "harness.h"

#include "gl/card_choice.h"
#include "gl/program.h"
#include "gl/reach.h"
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
        CHECK_EACH_ALLOCATION(
            1, ss_subdivision_build(job, arena, &roof, SS_CATMULL_CLARK, rounds, &subdivision));
        for (int width = 4; width <= 8; width += 4) {
            const size_t count = subdivision.refined.vertex_count * (size_t)width;
            float *cpu = test_alloc(arena, count, sizeof *cpu);
            float *gpu = test_alloc(arena, count, sizeof *gpu);
            ss_subdivision_refine(&subdivision, width, control, cpu, gpu);
            memset(gpu, 0, count * sizeof *gpu);
            CHECK_EACH_ALLOCATION(0, ss_gl_refine_once(job, &subdivision, width, control, gpu));
            for (size_t i = 0; i < count; i++)
                CHECK_NEAR(gpu[i], cpu[i], 1e-6);
        }
    }
}

static int chosen_card(ss_job *job, const char *variable) {
    const char *const cards[] = {"Mesa Intel(R) UHD 1", "NVIDIA GeForce RTX 4090", "llvmpipe"};
    ss_gl_card_choice choice = ss_gl_card_choice_of(variable);
    for (int card = 0; card < 3; card++)
        if (ss_gl_card_choice_takes(&choice, cards[card])) return card;
    CHECK(ss_gl_card_choice_refuse(job, &choice, "Try again") == SS_BAD_INPUT);
    return -1;
}

TEST(gl_cards_are_chosen_by_number_or_name) {
    CHECK(chosen_card(job, NULL) == 0 && chosen_card(job, "") == 0);
    CHECK(chosen_card(job, "1") == 1 && chosen_card(job, "2") == 2 && chosen_card(job, "40") == -1);
    CHECK(chosen_card(job, "4090") == 1 && chosen_card(job, "geforce rtx") == 1);
    CHECK(chosen_card(job, "llvmpipes") == -1);
    CHECK(strstr(job->message, "0: Mesa Intel(R) UHD 1; 1: NVIDIA GeForce RTX 4090; 2: llvmpipe."));
}

static ss_status number_items(ss_job *job, void *context) {
    enum { FIRST = 300, END = 5001, COUNT = 5100 };
    static ss_gl_program numbering = {
        .name = "numbering",
        .compute = {"layout(std430, binding = 0) buffer Numbers { uint numbers[]; };",
                    "void main() { if (!IS_IDLE) numbers[SLOT] += ITEM; }"}};
    uint32_t *numbers = test_alloc(context, COUNT, sizeof *numbers);
    ss_gl_buffer buffer = {0};
    CHECK_OK(ss_gl_buffer_create(job, &buffer, COUNT * sizeof *numbers, numbers));
    CHECK_OK(ss_gl_use(job, &numbering));
    const ss_status status = ss_gl_sweep(job, FIRST, END, SS_GL_STREAMS({0, &buffer, 4}));
    CHECK_OK(ss_gl_buffer_read(job, &buffer, 0, buffer.bytes, numbers));
    for (size_t i = 0; i < COUNT && status == SS_OK; i++)
        CHECK(numbers[i] == (i >= FIRST && i < END ? i : 0));
    ss_gl_buffer_delete(&buffer);
    return status;
}

TEST(gl_sweeps_reach_each_item_once_within_any_limits) {
    const size_t limits[][2] = {{0, 0}, {3000, 0}, {0, 3}};
    for (int i = 0; i < 3; i++) {
        CHECK_OK(ss_gl_lower_limits(job, 0, limits[i][0], limits[i][1]));
        CHECK_OK(ss_gl_run(job, number_items, arena));
    }
    CHECK_OK(ss_gl_lower_limits(job, 0, 1000, 0));
    CHECK(ss_gl_run(job, number_items, arena) == SS_PAST_LIMIT);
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

static int reset_reports;

static GLenum report_reset(void) {
    return reset_reports > 0 && reset_reports-- ? GL_GUILTY_CONTEXT_RESET : GL_NO_ERROR;
}

static ss_status make_word(ss_job *job, void *buffer) {
    GLint strategy = 0;
    glGetIntegerv(GL_RESET_NOTIFICATION_STRATEGY, &strategy);
    CHECK(strategy == GL_LOSE_CONTEXT_ON_RESET);
    return ss_gl_buffer_create(job, buffer, 4, "abc");
}

static ss_status read_word(ss_job *job, void *buffer) {
    char word[4];
    SS_TRY(ss_gl_buffer_read(job, buffer, 0, 4, word));
    CHECK(strcmp(word, "abc") == 0);
    return SS_OK;
}

static void clear_and_delete(void *buffer) {
    ss_gl_buffer_fill(buffer, 4, 0);
    ss_gl_buffer_delete(buffer);
}

TEST(gl_a_reset_fails_one_call_and_what_it_took_harms_no_new_object) {
    glGetGraphicsResetStatus = report_reset; // libepoxy's functions are pointers.
    ss_gl_buffer lost = {0}, fresh = {0};
    CHECK_OK(ss_gl_run(job, make_word, &lost));
    reset_reports = 3;
    CHECK(ss_gl_run(job, read_word, &lost) == SS_NO_DEVICE && strstr(job->message, "reset"));
    CHECK(reset_reports == 0 && ss_gl_losses() == 1);
    CHECK_OK(ss_gl_run(job, make_word, &fresh));
    CHECK(ss_gl_run(job, read_word, &lost) == SS_NO_DEVICE);
    ss_gl_release(clear_and_delete, &lost);
    CHECK_OK(ss_gl_run(job, read_word, &fresh));
    ss_gl_release(clear_and_delete, &fresh);
}

static bool cancel_at_second_poll(void *polls, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return ++*(int *)polls != 2;
}

static ss_gl_discs green_disc(ss_job *job) {
    const ss_disc_arrays disc = {.count = 1,
                                 .positions = &(vec3s){{0, 0, 10}},
                                 .normals = &(vec3s){{0, 0, -1}},
                                 .radii = &(float){1},
                                 .colors = (const uint8_t[]){0, 255, 0},
                                 .generated = &(uint8_t){0},
                                 .block = &(int32_t){0}};
    ss_gl_discs discs = {0};
    CHECK_EACH_ALLOCATION(0, ss_gl_discs_upload(job, &discs, &disc));
    return discs;
}

static ss_layer moved_layer(const ss_gl_discs *discs, const ss_transform *transform) {
    static const uint32_t range[] = {0, 1};
    return (ss_layer){&discs->base, range, 1, transform, 1, .coarsening = 1, .fade = {1, 0, 1, 0}};
}

static const ss_transform STILL = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}},
                          ASIDE = {{{1, 0, 0, -2}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

TEST(gl_a_cancelled_picture_leaves_nothing_in_the_next) {
    enum { WIDTH = 15, HEIGHT = 9, COPIES = 1 << 17 }; // more than any device takes in a turn
    ss_gl_discs discs = green_disc(job);
    ss_layer still = moved_layer(&discs, &STILL), aside = moved_layer(&discs, &ASIDE);
    uint32_t *ranges = test_alloc(arena, 2 * (size_t)COPIES, sizeof *ranges);
    for (size_t i = 0; i < COPIES; i++)
        ranges[2 * i] = 0, ranges[2 * i + 1] = 1;
    still.ranges = ranges, still.range_count = COPIES;
    const ss_picture picture = {
        {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, WIDTH, HEIGHT, .focal_length = 30};
    uint8_t pixels[HEIGHT][WIDTH][4];
    int polls = 0;
    *job = (ss_job){.progress = cancel_at_second_poll, .context = &polls};
    CHECK(ss_gl_render(job, &still, 1, &picture, pixels[0][0]) == SS_CANCELLED);
    CHECK_EACH_ALLOCATION(1, ss_gl_render(job, &aside, 1, &picture, pixels[0][0]));
    CHECK(pixels[4][1][1] > 200 && pixels[4][1][3] == 255 && pixels[4][7][3] == 0);
    ss_gl_discs_delete(&discs);
}

TEST(gl_finds_the_reach_of_moved_discs_and_checks_their_ranges) {
    ss_gl_discs discs = green_disc(job);
    ss_layer layers[] = {moved_layer(&discs, &STILL), moved_layer(&discs, &ASIDE)};
    const vec3s axes[] = {{{1, 0, 0}},  {{-1, 0, 0}}, {{0, 1, 0}},
                          {{0, -1, 0}}, {{0, 0, 1}},  {{0, 0, -1}}};
    const double origin[] = {0, 0, 1}, expected[] = {1, 3, 1, 1, 10, -8};
    double reaches[SS_REACHES];
    CHECK_EACH_ALLOCATION(1, ss_gl_reach(job, layers, 2, origin, axes, reaches));
    for (int i = 0; i < SS_REACHES; i++)
        CHECK_NEAR(reaches[i], expected[i], 1e-5);
    layers[1].ranges = (const uint32_t[]){0, 2};
    CHECK(ss_gl_reach(job, layers, 2, origin, axes, reaches) == SS_BAD_INPUT);
    ss_gl_discs_delete(&discs);
}
