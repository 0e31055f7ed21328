// Prefix sums of words on the device.
#pragma once

#include "gl/program.h"

enum { SS_GL_MOST_SUM_LEVELS = 5 };

// Each level has a sum for every 1,024 of the level below, and the last has one. Starts zeroed.
typedef struct {
    ss_gl_buffer levels[SS_GL_MOST_SUM_LEVELS]; // The caller fills the first.
    size_t sizes[SS_GL_MOST_SUM_LEVELS];
    int level_count;
} ss_gl_sums;

ss_status ss_gl_sums_reserve(ss_job *job, ss_gl_sums *sums, size_t count);

// Turns each word into the sum of those before it. Sums stop at SS_TOO_MANY. Unless `total` is
// NULL, waits for the device and reads that back.
ss_status ss_gl_sums_run(ss_job *job, const ss_gl_sums *sums, size_t *total);

// Copies the total into a buffer of one word. That of no words is zero.
ss_status ss_gl_sums_copy_total(ss_job *job, const ss_gl_sums *sums, ss_gl_buffer *total);

void ss_gl_sums_delete(ss_gl_sums *sums);
