#include "gl/turns.h"

#include "gl/counts.h"

#include <epoxy/gl.h>

enum { HARDWARE_ALLOWANCE = 1 << 26, SOFTWARE_ALLOWANCE = 1 << 18 };

typedef struct {
    const ss_gl_steps *steps;
    void *context;
    bool is_started, is_done;
} work;

static ss_status take_turn(ss_job *job, void *context) {
    work *task = context;
    ss_gl_turn turn = {.allowance = ss_gl_current_device().hardware ? HARDWARE_ALLOWANCE
                                                                    : SOFTWARE_ALLOWANCE};
    if (!task->is_started) {
        task->is_started = true;
        SS_TRY(task->steps->start(job, task->context));
    }
    while (turn.allowance && !turn.is_done)
        SS_TRY(task->steps->step(job, task->context, &turn));
    task->is_done = turn.is_done;
    if (turn.is_done) {
        task->steps->tidy(task->context);
    } else {
        // The device starts on this turn while the next is being handed over.
        glFlush();
        ss_gl_count(SS_GL_FLUSHES, 1);
    }
    return SS_OK;
}

ss_status ss_gl_run_in_turns(ss_job *job, const ss_gl_steps *steps, void *context) {
    work task = {.steps = steps, .context = context};
    ss_status status = SS_OK;
    while (status == SS_OK && !task.is_done) {
        status = ss_job_poll(job);
        if (status == SS_OK) status = ss_gl_run(job, take_turn, &task);
    }
    if (task.is_started && !task.is_done) ss_gl_release(steps->tidy, context);
    return status;
}
