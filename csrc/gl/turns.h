// Long work for the device, in turns. A turn is one hand-off to the OpenGL thread and one
// submission, and on a graphics card most pictures take one. Ctrl-C is heard between turns, and a
// driver's watchdog times each by itself.
#pragma once

#include "gl/context.h"

typedef struct {
    // The work that this turn still has room for, in discs that go through one pass.
    size_t allowance;
    bool is_done;
} ss_gl_turn;

typedef struct {
    ss_gl_fn *start;
    // Does a little more, and either pays for that or sets `is_done`.
    ss_status (*step)(ss_job *job, void *context, ss_gl_turn *turn);
    // Runs last, also after a failure. It is as the work of ss_gl_release.
    void (*tidy)(void *context);
} ss_gl_steps;

// For any thread.
ss_status ss_gl_run_in_turns(ss_job *job, const ss_gl_steps *steps, void *context);

static inline void ss_gl_pay(ss_gl_turn *turn, size_t cost) {
    turn->allowance -= cost < turn->allowance ? cost : turn->allowance;
}
