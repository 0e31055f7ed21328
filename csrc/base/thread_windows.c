// thread.h on Windows threads.
#include "base/thread.h"

#ifdef _WIN32
#include <process.h>
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(ss_lock), "a lock is one pointer");
_Static_assert(sizeof(CONDITION_VARIABLE) == sizeof(ss_condition), "a condition is one pointer");

static unsigned __stdcall enter(void *context) {
    const ss_thread *thread = context;
    thread->run(thread->context);
    return 0;
}

bool ss_thread_start(ss_thread *thread, void (*run)(void *context), void *context) {
    thread->run = run;
    thread->context = context;
    thread->handle = (HANDLE)_beginthreadex(NULL, SS_STACK_BYTES, enter, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

// Windows starts a new thread for each Ctrl-C.
bool ss_thread_start_deaf(ss_thread *thread, void (*run)(void *context), void *context) {
    return ss_thread_start(thread, run, context);
}

void ss_thread_join(ss_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void ss_thread_detach(ss_thread *thread) {
    CloseHandle(thread->handle);
}

void ss_thread_yield(void) {
    SwitchToThread();
}

// The mask is empty for a process that spans several groups of processors.
int ss_processors(void) {
    DWORD_PTR allowed = 0, all = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed)
        return __builtin_popcountll(allowed);
    return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void ss_after_fork(void (*in_child)(void)) {
    (void)in_child;
}

void ss_lock_take(ss_lock *lock) {
    AcquireSRWLockExclusive((SRWLOCK *)lock);
}

void ss_lock_give(ss_lock *lock) {
    ReleaseSRWLockExclusive((SRWLOCK *)lock);
}

void ss_condition_wait(ss_condition *condition, ss_lock *lock) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)lock, INFINITE, 0);
}

void ss_condition_wake_all(ss_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

bool ss_event_make(ss_event *event) {
    if (*event) return ResetEvent(*event);
    *event = CreateEventW(NULL, FALSE, FALSE, NULL);
    return *event != NULL;
}

void ss_event_set(ss_event *event) {
    SetEvent(*event);
}

void ss_event_wait(ss_event *event) {
    WaitForSingleObject(*event, INFINITE);
}
#endif
