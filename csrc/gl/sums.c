#include "gl/sums.h"

#include "base/parallel.h"
#include "play/fill.h"

#include <epoxy/gl.h>

SS_GLSL(group_scan_glsl, "group_scan.glsl");
SS_GLSL(scan_glsl, "scan.glsl");

static ss_gl_program scanning = {
    .name = "scan", .compute = {SS_GL_DEFINE(SS_TOO_MANY), group_scan_glsl, scan_glsl}};

enum { LANE_WORDS = 4, WIDTH = LANE_WORDS * SS_GL_GROUP_SIZE }; // as in the shader

ss_status ss_gl_sums_reserve(ss_job *job, ss_gl_sums *sums, size_t count) {
    sums->level_count = 0;
    // Even one word has a level above it, so that it can become zero and leave a total.
    for (size_t size = count; size;
         size = size > 1 || sums->level_count == 1 ? ss_range_count(size, WIDTH) : 0) {
        SS_TRY(ss_gl_buffer_reserve(job, &sums->levels[sums->level_count],
                                    (size + LANE_WORDS) * sizeof(uint32_t)));
        sums->sizes[sums->level_count++] = size;
    }
    return SS_OK;
}

static ss_status scan(ss_job *job, const ss_gl_sums *sums, int level, bool downward) {
    const ss_gl_buffer *lower = &sums->levels[level];
    SS_TRY(ss_gl_use(job, &scanning));
    glUniform1ui(1, (GLuint)sums->sizes[level]);
    glUniform1i(2, downward);
    glUniform1i(3, level + 2 == sums->level_count);
    return ss_gl_sweep(job, 0, ss_range_count(sums->sizes[level], LANE_WORDS),
                       SS_GL_STREAMS({0, lower, LANE_WORDS * sizeof(uint32_t)}, {1, lower + 1, 0}));
}

ss_status ss_gl_sums_run(ss_job *job, const ss_gl_sums *sums, size_t *total) {
    for (int level = 0; level + 1 < sums->level_count; level++)
        SS_TRY(scan(job, sums, level, false));
    if (total) SS_TRY(ss_gl_buffer_read_count(job, &sums->levels[sums->level_count - 1], total));
    if (total && !*total) return SS_OK; // All the sums are zero already.
    for (int level = sums->level_count - 2; level >= 0; level--)
        SS_TRY(scan(job, sums, level, true));
    return SS_OK;
}

ss_status ss_gl_sums_copy_total(ss_job *job, const ss_gl_sums *sums, ss_gl_buffer *total) {
    SS_TRY(ss_gl_buffer_reserve(job, total, sizeof(uint32_t)));
    if (sums->level_count)
        return ss_gl_buffer_copy(job, &sums->levels[sums->level_count - 1], total,
                                 sizeof(uint32_t));
    ss_gl_buffer_fill(total, sizeof(uint32_t), 0);
    return SS_OK;
}

void ss_gl_sums_delete(ss_gl_sums *sums) {
    for (int level = 0; level < SS_GL_MOST_SUM_LEVELS; level++)
        ss_gl_buffer_delete(&sums->levels[level]);
}
