#include "gl/context.h"

#include "gl/buffer.h"
#include "gl/counts.h"
#include "gl/driver.h"

#include <epoxy/gl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { UNSTARTED, RUNNING, REFUSING } phase;

static struct {
    // Held by a caller from its request until the answer. It guards all that follows.
    ss_lock turn;
    _Atomic phase phase;
    ss_thread thread;
    ss_event asked, answered;
    ss_gl_fn *work; // NULL ends the thread.
    void *context;
    ss_job job; // While refusing, its message says why.
    ss_status status;
    bool has_context;
    _Atomic unsigned losses;
    PFNGLGETGRAPHICSRESETSTATUSPROC reset_status; // NULL where the driver tells of no resets
    int calls_until_loss;                         // that a test has asked for, or 0
    ss_gl_device device;
    ss_gl_device lowered; // limits, or zeros
} gl = {.turn = SS_LOCK_INIT};

static _Thread_local bool on_gl_thread;

static void describe(ss_gl_device *out) {
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    (void)snprintf(out->renderer, sizeof out->renderer, "%s", renderer ? renderer : "unknown");
    out->hardware = !strstr(out->renderer, "llvmpipe") && !strstr(out->renderer, "softpipe") &&
                    !strstr(out->renderer, "Microsoft Basic Render");
    GLint64 window_bytes = 0;
    GLint groups = 0, texels = 0;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &window_bytes);
    glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0, &groups);
    glGetIntegerv(GL_MAX_TEXTURE_BUFFER_SIZE, &texels);
    // OpenGL tells no such limit, but some drivers count in 32 bits.
    out->max_buffer_bytes = INT32_MAX;
    out->max_window_bytes = (size_t)window_bytes;
    out->max_groups = (size_t)groups;
    out->max_texels = (size_t)texels;
}

static ss_status open_context(ss_job *job) {
    ss_gl_card_choice choice = ss_gl_card_choice_of(getenv("STRUCTSURFEL_GPU"));
    SS_TRY(ss_gl_driver_open(job, &choice));
    describe(&gl.device);
    gl.reset_status = NULL;
    if (epoxy_gl_version() >= 45 || epoxy_has_gl_extension("GL_KHR_robustness"))
        gl.reset_status = glGetGraphicsResetStatus;
    else if (epoxy_has_gl_extension("GL_ARB_robustness"))
        gl.reset_status = glGetGraphicsResetStatusARB;
    gl.has_context = true;
    return SS_OK;
}

// A driver reports a reset for as long as it lasts, and no new context should be made before then.
static bool was_reset(void) {
    enum { PAUSE_MICROSECONDS = 10000, MOST_PAUSES = 500 };
    if (gl.calls_until_loss && --gl.calls_until_loss == 0) return true;
    if (!gl.reset_status || gl.reset_status() == GL_NO_ERROR) return false;
    for (int i = 0; i < MOST_PAUSES && gl.reset_status() != GL_NO_ERROR; i++)
        (void)usleep(PAUSE_MICROSECONDS);
    return true;
}

unsigned ss_gl_losses(void) {
    return gl.losses;
}

ss_status ss_gl_fail_as_lost(ss_job *job) {
    return SS_FAIL(job, SS_NO_DEVICE,
                   "the graphics driver was reset, and lost this work; try again, with a smaller "
                   "input or picture if it recurs, or use device=\"cpu\"");
}

static ss_status do_work(ss_job *job) {
    if (!gl.has_context) SS_TRY(open_context(job));
    const ss_status status = gl.work(job, gl.context);
    // A failed call keeps its own message, but must leave no error for the next one.
    const ss_status left = ss_gl_check(status == SS_OK ? job : &(ss_job){0}, "a call");
    if (!was_reset()) return status == SS_OK ? left : status;
    ss_gl_driver_close();
    gl.has_context = false;
    gl.losses++;
    return ss_gl_fail_as_lost(job);
}

static void serve(void *unused) {
    (void)unused;
    on_gl_thread = true;
    for (ss_gl_driver_wait(&gl.asked); gl.work; ss_gl_driver_wait(&gl.asked)) {
        gl.job = (ss_job){0};
        gl.status = do_work(&gl.job);
        ss_event_set(&gl.answered);
    }
    if (gl.has_context) ss_gl_driver_close();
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
    gl.turn = (ss_lock)SS_LOCK_INIT;
    if (gl.phase != RUNNING) return;
#ifdef __GLIBC__
    (void)on_exit(leave_at_once, NULL);
#endif
    gl.phase = REFUSING;
    ss_job_explain(&gl.job, "OpenGL was started before this process was forked, and cannot be used "
                            "in it; start worker processes by the \"spawn\" method");
}

__attribute__((constructor)) static void watch_forks(void) {
    ss_after_fork(after_fork);
}

static ss_status start(ss_job *job) {
    gl.phase = RUNNING;
    // Ctrl-C is left to the caller's threads, and never reaches the driver's.
    if (!ss_event_make(&gl.asked) || !ss_event_make(&gl.answered) ||
        !ss_thread_start_deaf(&gl.thread, serve, NULL)) {
        gl.phase = UNSTARTED;
        return SS_FAIL(job, SS_NO_DEVICE, "the system refused to start a thread for OpenGL");
    }
    return SS_OK;
}

static void stop(void) {
    gl.work = NULL;
    ss_event_set(&gl.asked);
    ss_thread_join(&gl.thread);
}

static ss_status ask(ss_job *job, ss_gl_fn *work, void *context) {
    if (gl.phase == UNSTARTED) SS_TRY(start(job));
    if (gl.phase == REFUSING) return SS_FAIL(job, SS_NO_DEVICE, "%s", gl.job.message);
    gl.work = work;
    gl.context = context;
    ss_gl_count(SS_GL_HAND_OFFS, 1);
    ss_event_set(&gl.asked);
    ss_event_wait(&gl.answered);
    if (gl.status == SS_NO_DEVICE && !gl.device.max_groups) {
        // There has never been a context, and asking the drivers again would only take time.
        stop();
        gl.phase = REFUSING;
    }
    return gl.status == SS_OK ? SS_OK : SS_FAIL(job, gl.status, "%s", gl.job.message);
}

ss_status ss_gl_run(ss_job *job, ss_gl_fn *work, void *context) {
    if (on_gl_thread) return work(job, context);
    ss_lock_take(&gl.turn);
    const ss_status status = ask(job, work, context);
    ss_lock_give(&gl.turn);
    return status;
}

typedef struct {
    void (*work)(void *context);
    void *context;
} release;

static ss_status run_release(ss_job *job, void *context) {
    (void)job;
    const release *task = context;
    task->work(task->context);
    return SS_OK;
}

void ss_gl_release(void (*work)(void *context), void *context) {
    (void)ss_gl_run(&(ss_job){0}, run_release, &(release){work, context});
}

static void lower(size_t *limit, size_t lowered) {
    if (lowered && lowered < *limit) *limit = lowered;
}

ss_gl_device ss_gl_current_device(void) {
    ss_gl_device device = gl.device;
    lower(&device.max_buffer_bytes, gl.lowered.max_buffer_bytes);
    lower(&device.max_window_bytes, gl.lowered.max_window_bytes);
    lower(&device.max_window_bytes, device.max_buffer_bytes);
    lower(&device.max_groups, gl.lowered.max_groups);
    return device;
}

static ss_status copy_device(ss_job *job, void *out) {
    (void)job;
    *(ss_gl_device *)out = ss_gl_current_device();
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

void ss_gl_simulate_loss(int calls) {
    ss_lock_take(&gl.turn);
    gl.calls_until_loss = calls > 0 ? calls : 0;
    ss_lock_give(&gl.turn);
}

void ss_gl_shutdown(void) {
    ss_lock_take(&gl.turn);
    if (gl.phase == RUNNING) stop();
    gl.phase = REFUSING;
    ss_job_explain(&gl.job, "OpenGL has been shut down, because the program is ending");
    ss_lock_give(&gl.turn);
}
