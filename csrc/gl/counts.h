// Running totals of the work that the device is given, for tests and benchmarks. A graphics card
// takes larger batches than software does, and so needs fewer hand-offs and flushes.
#pragma once

#include <stdint.h>

typedef enum {
    SS_GL_BYTES_SENT,
    SS_GL_BYTES_RECEIVED,
    SS_GL_HAND_OFFS, // to the OpenGL thread
    SS_GL_FLUSHES,
    SS_GL_READ_BACKS,
    SS_GL_COUNT_NAMES
} ss_gl_count_name;

// Both are for any thread.
void ss_gl_count(ss_gl_count_name name, uint64_t amount);
uint64_t ss_gl_counted(ss_gl_count_name name);
