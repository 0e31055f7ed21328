// Status codes, error messages, progress and cancelling for one call into the core.
#pragma once

#include <stdbool.h>

typedef enum {
    SS_OK,
    SS_NO_MEMORY,
    SS_BAD_INPUT,
    SS_PAST_LIMIT,
    SS_NO_DEVICE,
    SS_CANCELLED,
} ss_status;

// A zeroed job reports to nobody and is never cancelled.
typedef struct {
    // Runs on the calling thread only. Returns false to cancel.
    bool (*progress)(void *context, const char *stage, double fraction);
    void *context;
    const char *stage;
    double fraction;
    char message[512];
} ss_job;

#define SS_TRY(call)                                                                               \
    do {                                                                                           \
        const ss_status tried_ = (call);                                                           \
        if (tried_ != SS_OK) return tried_;                                                        \
    } while (0)

__attribute__((format(printf, 2, 3))) void ss_job_explain(ss_job *job, const char *format, ...);

// Records why the job failed, and evaluates to `status`.
#define SS_FAIL(job, status, ...) (ss_job_explain(job, __VA_ARGS__), (status))

// Starts a stage; `fraction` is the share of the whole job that is done.
ss_status ss_job_enter(ss_job *job, const char *stage, double fraction);

// Gives the caller a chance to cancel within a stage.
ss_status ss_job_poll(ss_job *job);
