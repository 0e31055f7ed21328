// An assembling line, as Python runs it: in the call, or on a thread beside it. lines.c has the
// list of them, and Python picks one by name.
#pragma once

#include "python/binding.h"

#include "cloud/capture.h"

typedef struct {
    const char *name;
    size_t state_size; // of its input and results together; they start zeroed
    // Returns false with an exception set. The request outlives the state.
    bool (*read)(ss_arena *arena, PyObject *request, void *state);
    // Runs without the GIL.
    ss_status (*run)(ss_job *job, ss_arena *arena, void *state);
    // A dict.
    PyObject *(*results)(ss_arena *arena, void *state);
} ss_py_line;

// Zero columns give a 1-D array.
typedef struct {
    const char *name;
    void *memory;
    int type;
    size_t rows, columns;
} ss_py_result;

// Takes each array that is not NULL out of `arena`, and puts it into the dict. Returns the dict, or
// drops it and returns NULL on an error. NULL is passed on.
PyObject *ss_py_add_results(PyObject *dict, ss_arena *arena, const ss_py_result *arrays,
                            size_t count);

// A new dict of all that is in `baked`.
PyObject *ss_py_baked(ss_arena *arena, const ss_baked *baked);

// Reads None, an image, or a colour or label for each of `count` vertices or points.
void ss_py_read_map(PyObject *array, const char *name, size_t count, ss_map *map);

// Reads a _cloud.CloudRequest.
bool ss_py_read_cloud(PyObject *request, ss_cloud_input *input);
