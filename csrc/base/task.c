// Runs a job on its own thread, and publishes its progress through atomics.
#include "base/task.h"

static bool publish(void *context, const char *stage, double fraction) {
    ss_task *task = context;
    if (stage) task->stage = stage;
    task->fraction = fraction;
    return !task->cancelled;
}

static void run(void *context) {
    ss_task *task = context;
    task->status = task->work(&task->job, task->context);
    task->done = true;
}

ss_status ss_task_start(ss_task *task, ss_task_fn *work, void *context) {
    task->job = (ss_job){.progress = publish, .context = task};
    task->stage = "starting";
    task->work = work;
    task->context = context;
    task->joinable = ss_thread_start(&task->thread, run, task);
    return task->joinable ? SS_OK : SS_NO_MEMORY;
}

ss_status ss_task_wait(ss_task *task) {
    if (task->joinable) ss_thread_join(&task->thread);
    task->joinable = false;
    return task->status;
}
