#include "gl/counts.h"

#include <stdatomic.h>

static _Atomic uint64_t totals[SS_GL_COUNT_NAMES];

void ss_gl_count(ss_gl_count_name name, uint64_t amount) {
    totals[name] += amount;
}

uint64_t ss_gl_counted(ss_gl_count_name name) {
    return totals[name];
}
