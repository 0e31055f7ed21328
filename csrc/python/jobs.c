#include "python/jobs.h"

#include "base/task.h"

#include <string.h>

extern const ss_py_job_kind ss_py_bake_mesh, ss_py_sample_mesh, ss_py_bake_cloud,
    ss_py_bake_gaussians, ss_py_grow_gaps, ss_py_isolate, ss_py_auto_rig, ss_py_embed, ss_py_anchor,
    ss_py_simplify;

static const ss_py_job_kind *const kinds[] = {&ss_py_bake_mesh,
                                              &ss_py_sample_mesh,
                                              &ss_py_bake_cloud,
                                              &ss_py_bake_gaussians,
                                              &ss_py_grow_gaps,
                                              &ss_py_isolate,
                                              &ss_py_auto_rig,
                                              &ss_py_embed,
                                              &ss_py_anchor,
                                              &ss_py_simplify,
                                              NULL};

// Dropping its capsule cancels a job that runs beside Python.
typedef struct {
    const ss_py_job_kind *kind;
    ss_arena *arena; // the capsule's
    void *state;
    ss_task task;
    bool collected;
} order;

static const char CAPSULE[] = "structsurfel.job";

static void cancel(void *state) {
    order *taken = state;
    taken->task.cancelled = true;
    (void)ss_task_wait(&taken->task);
}

// A capsule of an order, with its request read.
static PyObject *take_order(const char *name, PyObject *request) {
    const ss_py_job_kind *const *kind = kinds;
    while (*kind && strcmp((*kind)->name, name) != 0)
        kind++;
    if (!*kind) return PyErr_Format(PyExc_ValueError, "there is no job called %s", name);
    ss_py_held *held;
    PyObject *capsule = ss_py_capsule(CAPSULE, sizeof(order), cancel, &held);
    if (!capsule) return NULL;
    const ss_py_record record = ss_py_open(request);
    held->kept = record.kept;
    order *taken = held->state;
    taken->kind = *kind;
    taken->arena = &held->arena;
    taken->state = ss_arena_alloc(taken->arena, 1, (*kind)->state_size);
    if (taken->state)
        (*kind)->read(taken->arena, record, taken->state);
    else
        PyErr_NoMemory();
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

static ss_status run_order(ss_job *job, void *context) {
    order *taken = context;
    return taken->kind->run(job, taken->arena, taken->state);
}

static PyObject *results_of(order *taken) {
    return taken->kind->results(taken->arena, taken->state);
}

static PyObject *job_run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *request, *progress;
    if (!PyArg_ParseTuple(arguments, "sOO", &name, &request, &progress)) return NULL;
    PyObject *capsule = take_order(name, request);
    order *taken = ss_py_state(capsule, CAPSULE);
    if (!taken) return NULL;
    ss_py_call call;
    ss_py_begin(&call, progress);
    PyObject *results = ss_py_end(&call, run_order(&call.job, taken)) ? results_of(taken) : NULL;
    Py_DECREF(capsule);
    return results;
}

static PyObject *job_start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *request;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &request)) return NULL;
    PyObject *capsule = take_order(name, request);
    order *taken = ss_py_state(capsule, CAPSULE);
    if (taken && ss_task_start(&taken->task, run_order, taken) != SS_OK) PyErr_NoMemory();
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

// The stage and fraction while the job runs, and then, once, what job_run gives.
static PyObject *job_poll(PyObject *Py_UNUSED(module), PyObject *capsule) {
    order *taken = ss_py_state(capsule, CAPSULE);
    if (!taken) return NULL;
    ss_task *task = &taken->task;
    if (!task->done) return Py_BuildValue("sd", (const char *)task->stage, (double)task->fraction);
    if (taken->collected) return PyErr_Format(PyExc_ValueError, "the job was collected already");
    taken->collected = true;
    return ss_py_check(&task->job, ss_task_wait(task)) ? results_of(taken) : NULL;
}

PyMethodDef ss_py_jobs[] = {
    {"job_run", job_run, METH_VARARGS, NULL},
    {"job_start", job_start, METH_VARARGS, NULL},
    {"job_poll", job_poll, METH_O, NULL},
    {0},
};
