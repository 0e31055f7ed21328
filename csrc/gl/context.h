// One headless OpenGL 4.3 core context, on a thread of its own, so that it disturbs no context of
// the host program. These functions are for any thread. Those of the other headers of csrc/gl run
// inside ss_gl_run unless they say otherwise.
#pragma once

#include "base/job.h"

#include <stddef.h>

typedef struct {
    char renderer[128];
    bool hardware;
    size_t max_buffer_bytes;
    // The most that a shader sees of a buffer at once, and the most work groups in a dispatch.
    size_t max_window_bytes, max_groups;
    size_t max_texels; // of a buffer that is read at random
} ss_gl_device;

typedef ss_status ss_gl_fn(ss_job *job, void *context);

// Runs `work` on the OpenGL thread, which the first call starts, and waits for it. Calls take
// turns, and one made from that thread runs at once. `work` gets a job that reports to nobody, so
// split long work into several calls and poll between them; bindings do not last from one to the
// next. An OpenGL error left behind fails the call. Gives SS_NO_DEVICE where there is no OpenGL,
// and in the child of a fork if the parent had started it, and SS_BAD_INPUT while STRUCTSURFEL_GPU
// names no card.
ss_status ss_gl_run(ss_job *job, ss_gl_fn *work, void *context);

// As ss_gl_run, for work that deletes objects and cannot fail. Where the context is gone, they went
// with it, and `work` does not run.
void ss_gl_release(void (*work)(void *context), void *context);

// How many contexts a reset of the driver has taken. The call that meets a reset fails, and the
// next gets a new context. Objects note this number as they are made: once it has changed they are
// gone, and their names may belong to others.
unsigned ss_gl_losses(void);

// For work that needs such an object.
ss_status ss_gl_fail_as_lost(ss_job *job);

// Only inside ss_gl_run.
ss_gl_device ss_gl_current_device(void);

// The same for any thread. Starts the context if need be.
ss_status ss_gl_describe(ss_job *job, ss_gl_device *out);

// For tests: lowers the device's limits. Zero gives a limit back.
ss_status ss_gl_lower_limits(ss_job *job, size_t buffer_bytes, size_t window_bytes, size_t groups);

// For tests: destroys the context at the end of that many more calls, as after a reset. Zero calls
// that off.
void ss_gl_simulate_loss(int calls);

// Waits for the work at hand and ends the thread for good. Call it before the process exits, since
// drivers tear themselves down then.
void ss_gl_shutdown(void);
