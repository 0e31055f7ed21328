// thread.h on POSIX threads.
#define _GNU_SOURCE // NOLINT: sched_getaffinity needs it
#include "base/thread.h"

#ifndef _WIN32
#include <sched.h>
#include <signal.h>
#include <unistd.h>

static void *enter(void *context) {
    const ss_thread *thread = context;
    thread->run(thread->context);
    return NULL;
}

bool ss_thread_start(ss_thread *thread, void (*run)(void *context), void *context) {
    thread->run = run;
    thread->context = context;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
#ifdef __APPLE__
    pthread_attr_setstacksize(&attributes, SS_STACK_BYTES);
#endif
    const bool started = pthread_create(&thread->handle, &attributes, enter, thread) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool ss_thread_start_deaf(ss_thread *thread, void (*run)(void *context), void *context) {
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    const bool started = ss_thread_start(thread, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void ss_thread_join(ss_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void ss_thread_detach(ss_thread *thread) {
    pthread_detach(thread->handle);
}

void ss_thread_yield(void) {
    sched_yield();
}

int ss_processors(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void ss_after_fork(void (*in_child)(void)) {
    pthread_atfork(NULL, NULL, in_child);
}

void ss_lock_take(ss_lock *lock) {
    pthread_mutex_lock(lock);
}

void ss_lock_give(ss_lock *lock) {
    pthread_mutex_unlock(lock);
}

void ss_condition_wait(ss_condition *condition, ss_lock *lock) {
    pthread_cond_wait(condition, lock); // NOLINT: the caller loops
}

void ss_condition_wake_all(ss_condition *condition) {
    pthread_cond_broadcast(condition);
}

// Not a semaphore, since macOS has only those with names.
bool ss_event_make(ss_event *event) {
    *event = (ss_event){.lock = SS_LOCK_INIT, .changed = SS_CONDITION_INIT};
    return true;
}

void ss_event_set(ss_event *event) {
    ss_lock_take(&event->lock);
    event->is_set = true;
    ss_lock_give(&event->lock);
    ss_condition_wake_all(&event->changed);
}

void ss_event_wait(ss_event *event) {
    ss_lock_take(&event->lock);
    while (!event->is_set)
        ss_condition_wait(&event->changed, &event->lock);
    event->is_set = false;
    ss_lock_give(&event->lock);
}
#endif
