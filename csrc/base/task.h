// A job on a thread of its own, for a caller that must go on meanwhile.
#pragma once

#include "base/job.h"
#include "base/thread.h"

#include <stdatomic.h>

typedef ss_status ss_task_fn(ss_job *job, void *context);

// Starts zeroed, and must not move while it runs. The atomics may be read at any time.
typedef struct {
    ss_job job;
    _Atomic(const char *) stage;
    _Atomic double fraction;
    atomic_bool cancelled, done;
    ss_task_fn *work;
    void *context;
    ss_status status;
    ss_thread thread;
    bool joinable;
} ss_task;

ss_status ss_task_start(ss_task *task, ss_task_fn *work, void *context);

// Waits for the work to end, which it soon does once `cancelled` is set. `job` then has any
// message.
ss_status ss_task_wait(ss_task *task);
