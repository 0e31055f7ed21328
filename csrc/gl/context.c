#include "gl/context.h"

#include "gl/buffer.h"
#include "gl/egl.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum { UNSTARTED, RUNNING, REFUSING } phase;

static struct {
    // Held by a caller from its request until the answer. It guards all that follows.
    pthread_mutex_t turn;
    _Atomic phase phase;
    pthread_t thread;
    sem_t asked, answered;
    ss_gl_fn *work; // NULL ends the thread.
    void *context;
    ss_job job; // While refusing, its message says why.
    ss_status status;
    ss_gl_device device;
    ss_gl_device lowered; // limits, or zeros
} gl = {.turn = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool on_gl_thread;

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) // Interrupted by a signal.
        continue;
}

static void *serve(void *unused) {
    on_gl_thread = true;
    const ss_status opened = gl.status = ss_egl_open(&gl.job, &gl.device);
    sem_post(&gl.answered);
    if (opened != SS_OK) return unused;
    for (wait_for(&gl.asked); gl.work; wait_for(&gl.asked)) {
        gl.job = (ss_job){0};
        gl.status = gl.work(&gl.job, gl.context);
        // A failed call keeps its own message, but must leave no error for the next one.
        const ss_status left = ss_gl_check(gl.status == SS_OK ? &gl.job : &(ss_job){0}, "a call");
        if (gl.status == SS_OK) gl.status = left;
        sem_post(&gl.answered);
    }
    ss_egl_close();
    return unused;
}

#ifdef __GLIBC__
// When a forked child exits, NVIDIA's driver tears down what the parent still uses, and one of the
// two hangs. So the child leaves before the exit handlers that it inherited.
static void leave_at_once(int status, void *unused) {
    (void)unused;
    (void)fflush(NULL);
    _exit(status);
}
#endif

// The child has neither our thread nor the driver's, and drivers cannot be started a second time.
static void after_fork(void) {
    pthread_mutex_init(&gl.turn, NULL);
    if (gl.phase != RUNNING) return;
#ifdef __GLIBC__
    (void)on_exit(leave_at_once, NULL);
#endif
    gl.phase = REFUSING;
    ss_job_explain(&gl.job, "OpenGL was started before this process was forked, and cannot be used "
                            "in it; start worker processes by the \"spawn\" method");
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork);
}

static void take_turn(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&gl.turn);
}

static ss_status start(ss_job *job) {
    sem_init(&gl.asked, 0, 0);
    sem_init(&gl.answered, 0, 0);
    gl.phase = RUNNING;
    // The driver's threads inherit this mask, which leaves Ctrl-C to the caller's threads.
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    const int failure = pthread_create(&gl.thread, NULL, serve, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        gl.phase = UNSTARTED;
        return SS_FAIL(job, SS_NO_DEVICE, "the system refused to start a thread for OpenGL");
    }
    wait_for(&gl.answered);
    if (gl.status != SS_OK) {
        pthread_join(gl.thread, NULL);
        gl.phase = REFUSING;
    }
    return SS_OK;
}

static ss_status ask(ss_job *job, ss_gl_fn *work, void *context) {
    if (gl.phase == UNSTARTED) SS_TRY(start(job));
    if (gl.phase == REFUSING) return SS_FAIL(job, SS_NO_DEVICE, "%s", gl.job.message);
    gl.work = work;
    gl.context = context;
    sem_post(&gl.asked);
    wait_for(&gl.answered);
    return gl.status == SS_OK ? SS_OK : SS_FAIL(job, gl.status, "%s", gl.job.message);
}

ss_status ss_gl_run(ss_job *job, ss_gl_fn *work, void *context) {
    if (on_gl_thread) return work(job, context);
    take_turn();
    const ss_status status = ask(job, work, context);
    pthread_mutex_unlock(&gl.turn);
    return status;
}

static void lower(size_t *limit, size_t lowered) {
    if (lowered && lowered < *limit) *limit = lowered;
}

static ss_status copy_device(ss_job *job, void *out) {
    (void)job;
    ss_gl_device *device = out;
    *device = gl.device;
    lower(&device->max_buffer_bytes, gl.lowered.max_buffer_bytes);
    lower(&device->max_window_bytes, gl.lowered.max_window_bytes);
    lower(&device->max_window_bytes, device->max_buffer_bytes);
    lower(&device->max_groups, gl.lowered.max_groups);
    return SS_OK;
}

ss_status ss_gl_describe(ss_job *job, ss_gl_device *out) {
    return ss_gl_run(job, copy_device, out);
}

static ss_status set_limits(ss_job *job, void *limits) {
    (void)job;
    gl.lowered = *(ss_gl_device *)limits;
    return SS_OK;
}

ss_status ss_gl_lower_limits(ss_job *job, size_t buffer_bytes, size_t window_bytes, size_t groups) {
    return ss_gl_run(job, set_limits,
                     &(ss_gl_device){.max_buffer_bytes = buffer_bytes,
                                     .max_window_bytes = window_bytes,
                                     .max_groups = groups});
}

void ss_gl_shutdown(void) {
    take_turn();
    if (gl.phase == RUNNING) {
        gl.work = NULL;
        sem_post(&gl.asked);
        pthread_join(gl.thread, NULL);
    }
    gl.phase = REFUSING;
    ss_job_explain(&gl.job, "OpenGL has been shut down, because the program is ending");
    pthread_mutex_unlock(&gl.turn);
}
