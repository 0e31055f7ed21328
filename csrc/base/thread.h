// Threads and what they wait on: the system's own, behind one set of names.
#pragma once

#include <stdbool.h>

// Locks and conditions start as SS_LOCK_INIT and SS_CONDITION_INIT, and need no freeing.
#ifdef _WIN32
// Each is a pointer to Windows, whose header would bring macros such as `near` to every file.
typedef void *ss_lock, *ss_condition, *ss_event, *ss_thread_handle;
#define SS_LOCK_INIT 0
#define SS_CONDITION_INIT 0
#else
#include <pthread.h>
typedef pthread_mutex_t ss_lock;
typedef pthread_cond_t ss_condition;
typedef pthread_t ss_thread_handle;
typedef struct {
    ss_lock lock;
    ss_condition changed;
    bool is_set;
} ss_event;
#define SS_LOCK_INIT PTHREAD_MUTEX_INITIALIZER
#define SS_CONDITION_INIT PTHREAD_COND_INITIALIZER
#endif

// What Linux gives a thread. Windows and macOS would give far less.
enum { SS_STACK_BYTES = 8 << 20 };

// Must not move while it runs.
typedef struct {
    void (*run)(void *context);
    void *context;
    ss_thread_handle handle;
} ss_thread;

// False if the system refuses.
bool ss_thread_start(ss_thread *thread, void (*run)(void *context), void *context);

// The same, but neither it nor the threads that it starts are ever handed Ctrl-C.
bool ss_thread_start_deaf(ss_thread *thread, void (*run)(void *context), void *context);

void ss_thread_join(ss_thread *thread);

// For a thread that nobody will join.
void ss_thread_detach(ss_thread *thread);

void ss_thread_yield(void);

// How many this process may use.
int ss_processors(void);

// Has `in_child` called in the child of every fork, where the system has forks.
void ss_after_fork(void (*in_child)(void));

void ss_lock_take(ss_lock *lock);
void ss_lock_give(ss_lock *lock);

// Gives the lock up while it waits. May return for no reason.
void ss_condition_wait(ss_condition *condition, ss_lock *lock);
void ss_condition_wake_all(ss_condition *condition);

// Setting an event lets one wait end, be it now or later. It lasts as long as the process, and
// making it again unsets it. It starts zeroed. False if the system refuses.
bool ss_event_make(ss_event *event);
void ss_event_set(ss_event *event);
void ss_event_wait(ss_event *event);
