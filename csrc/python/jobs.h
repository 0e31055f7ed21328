// Long work, as Python runs it: in the call, or on a thread beside it. jobs.c has the list of
// kinds, and Python picks one by name.
#pragma once

#include "python/record.h"

typedef struct {
    const char *name;
    size_t state_size; // of its input and results together; they start zeroed
    // Sets an exception if the request is wrong. What it reads outlives the state.
    void (*read)(ss_arena *arena, ss_py_record request, void *state);
    // Runs without the GIL.
    ss_status (*run)(ss_job *job, ss_arena *arena, void *state);
    // A dict, which Python passes as keywords to the function that makes the typed result.
    PyObject *(*results)(ss_arena *arena, void *state);
} ss_py_job_kind;
