#include "gl/sort.h"

#include "base/parallel.h"
#include "play/fill.h"

#include <epoxy/gl.h>

SS_GLSL(group_scan_glsl, "group_scan.glsl");
SS_GLSL(sort_glsl, "sort.glsl");

static ss_gl_program counting = {.name = "digit counting", .compute = {sort_glsl}};
static ss_gl_program scattering = {
    .name = "scattering",
    .compute = {"#define SCATTER", SS_GL_DEFINE(SS_TOO_MANY), group_scan_glsl, sort_glsl}};

// As in the shader, where a work group takes a run.
enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, RUN = 8 * SS_GL_GROUP_SIZE, PAIR_BYTES = 8 };

ss_status ss_gl_sorter_reserve(ss_job *job, ss_gl_sorter *sorter, size_t count) {
    sorter->count = count;
    SS_TRY(ss_gl_buffer_reserve(job, &sorter->pairs, count * PAIR_BYTES));
    SS_TRY(ss_gl_buffer_reserve(job, &sorter->spare, count * PAIR_BYTES));
    return ss_gl_sums_reserve(job, &sorter->sums, ss_range_count(count, RUN) * DIGITS);
}

static ss_status sweep_runs(ss_job *job, const ss_gl_sorter *sorter, ss_gl_program *program,
                            unsigned shift) {
    const bool is_back = shift / DIGIT_BITS % 2;
    const size_t runs = ss_range_count(sorter->count, RUN);
    SS_TRY(ss_gl_use(job, program));
    glUniform3ui(1, (GLuint)sorter->count, (GLuint)runs, shift);
    SS_TRY(ss_gl_buffer_bind(job, &sorter->pairs, is_back, 0, sorter->count * PAIR_BYTES));
    SS_TRY(ss_gl_buffer_bind(job, &sorter->spare, !is_back, 0, sorter->count * PAIR_BYTES));
    SS_TRY(ss_gl_buffer_bind(job, sorter->sums.levels, 2, 0, runs * DIGITS * sizeof(uint32_t)));
    return ss_gl_sweep(job, 0, runs * SS_GL_GROUP_SIZE, NULL, 0);
}

ss_status ss_gl_sort(ss_job *job, const ss_gl_sorter *sorter) {
    for (unsigned shift = 0; shift < 32 && sorter->count; shift += DIGIT_BITS) {
        SS_TRY(sweep_runs(job, sorter, &counting, shift));
        SS_TRY(ss_gl_sums_run(job, &sorter->sums, NULL));
        SS_TRY(sweep_runs(job, sorter, &scattering, shift));
    }
    return SS_OK;
}

void ss_gl_sorter_delete(ss_gl_sorter *sorter) {
    ss_gl_buffer_delete(&sorter->pairs);
    ss_gl_buffer_delete(&sorter->spare);
    ss_gl_sums_delete(&sorter->sums);
}
