#include "python/binding.h"

#include <stdio.h>

static void raise_error(const char *class_name, const char *message) {
    PyObject *errors = PyImport_ImportModule("structsurfel._base.errors");
    PyObject *type = errors ? PyObject_GetAttrString(errors, class_name) : NULL;
    if (type) PyErr_Format(type, "%s", message);
    Py_XDECREF(type);
    Py_XDECREF(errors);
}

static void *checked_data(PyObject *object, const char *name, int type, size_t columns,
                          size_t *rows, int flags) {
    if (PyErr_Occurred()) return NULL;
    PyArrayObject *array = (PyArrayObject *)object;
    if (PyArray_Check(object) && PyArray_EquivTypenums(PyArray_TYPE(array), type) &&
        PyArray_ISNOTSWAPPED(array) && PyArray_CHKFLAGS(array, flags) && columns > 0) {
        const size_t size = (size_t)PyArray_SIZE(array);
        if (size % columns == 0 && (*rows == SS_ANY_ROWS || *rows == size / columns)) {
            *rows = size / columns;
            return PyArray_DATA(array);
        }
    }
    char message[128];
    (void)snprintf(message, sizeof message, "%s has the wrong type, size or layout", name);
    raise_error("InputError", message);
    return NULL;
}

const void *ss_py_input(PyObject *array, const char *name, int type, size_t columns, size_t *rows) {
    return checked_data(array, name, type, columns, rows, NPY_ARRAY_CARRAY_RO);
}

const void *ss_py_optional(PyObject *array, const char *name, int type, size_t columns,
                           size_t *rows) {
    return array == Py_None ? NULL : ss_py_input(array, name, type, columns, rows);
}

void *ss_py_output(PyObject *array, const char *name, int type, size_t columns, size_t *rows) {
    return checked_data(array, name, type, columns, rows, NPY_ARRAY_CARRAY);
}

static void drop_capsule(PyObject *capsule) {
    ss_py_held *held = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    if (held->close) {
        PyThreadState *thread = PyEval_SaveThread();
        held->close(held->state);
        PyEval_RestoreThread(thread);
    }
    Py_XDECREF(held->kept);
    // `held` is in the arena itself.
    ss_arena arena = held->arena;
    ss_arena_free(&arena);
}

PyObject *ss_py_capsule(const char *name, size_t state_size, void (*close)(void *state),
                        ss_py_held **held) {
    if (PyErr_Occurred()) return NULL;
    ss_arena arena = {0};
    void *state = ss_arena_alloc(&arena, 1, state_size);
    *held = ss_arena_alloc(&arena, 1, sizeof **held);
    PyObject *capsule = state && *held ? PyCapsule_New(*held, name, drop_capsule) : NULL;
    if (!capsule) {
        ss_arena_free(&arena);
        PyErr_NoMemory();
        return NULL;
    }
    **held = (ss_py_held){arena, state, NULL, close};
    return capsule;
}

void *ss_py_state(PyObject *capsule, const char *name) {
    const ss_py_held *held = PyErr_Occurred() ? NULL : PyCapsule_GetPointer(capsule, name);
    return held ? held->state : NULL;
}

PyObject *ss_py_adopt(ss_arena *arena, void *memory, int type, size_t rows, size_t columns) {
    ss_py_held *owner;
    PyObject *capsule = ss_py_capsule(NULL, 0, NULL, &owner);
    if (!capsule) return NULL;
    ss_arena_move(arena, &owner->arena, memory);
    npy_intp shape[2] = {(npy_intp)rows, (npy_intp)columns};
    PyObject *array = PyArray_SimpleNewFromData(columns ? 2 : 1, shape, type, memory);
    if (!array) {
        Py_DECREF(capsule);
        return NULL;
    }
    if (PyArray_SetBaseObject((PyArrayObject *)array, capsule) < 0) Py_CLEAR(array);
    return array;
}

static bool report_progress(void *context, const char *stage, double fraction) {
    ss_py_call *call = context;
    PyEval_RestoreThread(call->thread);
    bool go_on = PyErr_CheckSignals() == 0;
    if (go_on && call->progress && call->progress != Py_None) {
        PyObject *result = PyObject_CallFunction(call->progress, "sd", stage, fraction);
        go_on = result != NULL;
        Py_XDECREF(result);
    }
    call->thread = PyEval_SaveThread();
    return go_on;
}

void ss_py_begin(ss_py_call *call, PyObject *progress) {
    call->job = (ss_job){.progress = report_progress, .context = call};
    call->progress = progress;
    call->thread = PyEval_SaveThread();
}

bool ss_py_end(ss_py_call *call, ss_status status) {
    PyEval_RestoreThread(call->thread);
    return ss_py_check(&call->job, status);
}

bool ss_py_check(const ss_job *job, ss_status status) {
    switch (status) {
    case SS_OK:
        return true;
    case SS_NO_MEMORY:
        raise_error("OutOfMemoryError", "out of memory; use fewer surfels or a smaller input");
        break;
    case SS_BAD_INPUT:
        raise_error("InputError", job->message);
        break;
    case SS_PAST_LIMIT:
        raise_error("LimitError", job->message);
        break;
    case SS_NO_DEVICE:
        raise_error("DeviceError", job->message);
        break;
    case SS_CANCELLED: // The exception that cancelled the job is still set.
        break;
    }
    return false;
}
