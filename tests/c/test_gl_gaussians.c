#include "harness.h"

#include "draw/compositing.h"
#include "geometry/depth_order.h"
#include "gl/gaussian_render.h"

enum { WIDTH = 19, HEIGHT = 35 };

// A small green one in front of a red one that fills the picture.
static ss_status draw_two(ss_job *job, size_t terms, bool on_gpu, uint8_t *rgba) {
    vec3s harmonics[2 * 16] = {{{1.77F, -2, -2}}};
    harmonics[terms] = (vec3s){{-2, 1.77F, -2}};
    const ss_gaussian_arrays arrays = {.count = 2,
                                       .positions = (const vec3s[]){{{0, 0, 20}}, {{0, 0, 10}}},
                                       .scales =
                                           (const vec3s[]){{{1e6F, 1e6F, 0}}, {{0.5F, 0.5F, 0.5F}}},
                                       .rotations = (const vec4s[]){{{1, 0, 0, 0}}, {{1, 2, 3, 4}}},
                                       .opacity = (const float[]){1, 1},
                                       .block = (const int32_t[]){-1, 70},
                                       .generated = (const uint8_t[]){0, 0},
                                       .harmonics = harmonics,
                                       .terms = terms};
    const ss_gaussian_placement still = {
        .to_view = {{{1, 0, 0, 0}}, {{0, 1, 0, 0}}, {{0, 0, 1, 0}}}};
    ss_gl_gaussians gaussians = {0};
    ss_held_gaussians held = {.arrays = arrays};
    const ss_gaussian_layer layer = {.rest = on_gpu ? &gaussians.base : &held.base,
                                     .placements = (ss_gaussian_placement[]){still, still},
                                     .placement_count = 2};
    const ss_picture picture = {.width = WIDTH, .height = HEIGHT, .focal_length = 30};
    if (!on_gpu) {
        SS_TRY(ss_survey_gaussians(job, &arrays, &held.base));
        return ss_composite_gaussians(job, &layer, 1, &picture, (ss_image){.rgba = rgba});
    }
    ss_status status = ss_gl_gaussians_upload(job, &gaussians, &arrays);
    if (status == SS_OK) status = ss_gl_render_gaussians(job, &layer, 1, &picture, rgba);
    ss_gl_gaussians_delete(&gaussians);
    return status;
}

TEST(gl_and_the_cpu_draw_gaussians_whichever_allocation_failed_before) {
    for (size_t degree = 0; degree < 4; degree++) {
        uint8_t pixels[HEIGHT][WIDTH][4];
        ss_status status = SS_NO_MEMORY;
        for (long count = 0; status == SS_NO_MEMORY; count++) {
            test_fail_allocation(count);
            status = draw_two(job, (degree + 1) * (degree + 1), degree == 1, pixels[0][0]);
        }
        CHECK_OK(status);
        const uint8_t *middle = pixels[HEIGHT / 2][WIDTH / 2],
                      *corner = pixels[HEIGHT - 1][WIDTH - 1];
        CHECK(middle[0] < 5 && middle[1] > 250 && middle[3] == 255);
        CHECK(corner[0] > 250 && corner[1] == 0 && corner[3] == 252);
    }
}

TEST(depth_order_lists_what_is_ahead_whichever_allocation_failed_before) {
    const vec3s positions[] = {{{0, 0, 1}}, {{0, 0, -1}}, {{0, 0, 3}}, {{0, 0, NAN}}};
    const vec4s planes[] = {{{0, 0, 1, 0}}, {{0, 0, 1, -2.5F}}};
    ss_depth_part part = {4, 10, positions, (const int32_t[]){-1, -1, 99, -1}, planes, 2};
    float order[4];
    size_t listed;
    ss_status status = SS_NO_MEMORY;
    for (long count = 0; status == SS_NO_MEMORY; count++) {
        test_fail_allocation(count);
        status = ss_depth_order(job, &part, 1, order, &listed);
    }
    CHECK(status == SS_OK && listed == 2 && order[0] == 10 && order[1] == 12);
    part.first_number = SS_MAX_ORDERED;
    CHECK(ss_depth_order(job, &part, 1, order, &listed) == SS_PAST_LIMIT);
}
