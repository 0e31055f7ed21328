// What every binding needs: checked array arguments, results, and calls without the GIL.
#pragma once

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL ss_numpy_api
#ifndef SS_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "base/arena.h"

#define SS_ANY_ROWS SIZE_MAX

// The data of a C-contiguous array of `type`, read as rows of `columns` values. If *rows is
// SS_ANY_ROWS it receives their number, and otherwise it must match. Returns NULL with an exception
// set on a mismatch, and at once if one is already set, so that a run of calls needs one check.
const void *ss_py_input(PyObject *array, const char *name, int type, size_t columns, size_t *rows);

// The same, but None gives NULL with no exception.
const void *ss_py_optional(PyObject *array, const char *name, int type, size_t columns,
                           size_t *rows);

// The same for an array that is written to.
void *ss_py_output(PyObject *array, const char *name, int type, size_t columns, size_t *rows);

// The rows of a table, or on overflow a number of them that no array has.
static inline size_t ss_py_product(size_t a, size_t b) {
    return b && a > (SS_ANY_ROWS - 1) / b ? SS_ANY_ROWS - 1 : a * b;
}

// What a capsule owns.
typedef struct {
    ss_arena arena;
    void *state;                // in the arena; it starts zeroed
    PyObject *kept;             // arrays that the state points into, or NULL
    void (*close)(void *state); // runs first, without the GIL, since it may wait; or NULL
} ss_py_held;

// These two return NULL with an exception set, and at once if one is already set.
PyObject *ss_py_capsule(const char *name, size_t state_size, void (*close)(void *state),
                        ss_py_held **held);
void *ss_py_state(PyObject *capsule, const char *name);

// Takes `memory` out of `arena` and wraps it, with no copy. Zero columns give a 1-D array.
// Returns NULL at once if an exception is set.
PyObject *ss_py_adopt(ss_arena *arena, void *memory, int type, size_t rows, size_t columns);

// A call into the core with the GIL released. Polling its job checks for Ctrl-C and calls
// `progress(stage, fraction)`, unless that is NULL or None.
typedef struct {
    ss_job job;
    PyThreadState *thread;
    PyObject *progress;
} ss_py_call;

void ss_py_begin(ss_py_call *call, PyObject *progress);

// Returns false, with the fitting ss.Error set, unless `status` is SS_OK.
bool ss_py_check(const ss_job *job, ss_status status);

// Takes the GIL back, and checks `status`.
bool ss_py_end(ss_py_call *call, ss_status status);

// Makes a call with no progress, unless an exception is set. One is set if it fails.
#define SS_PY_RUN(call, status)                                                                    \
    (void)(PyErr_Occurred() || (ss_py_begin(call, NULL), ss_py_end(call, status)))

// Releases `kept`, which may be NULL. Returns None, or NULL if an exception is set.
static inline PyObject *ss_py_done(PyObject *kept) {
    Py_XDECREF(kept);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
