#include "python/jobs.h"

#include "base/task.h"

#include <string.h>

extern const ss_py_job_kind ss_py_bake_mesh, ss_py_sample_mesh, ss_py_bake_cloud,
    ss_py_bake_gaussians, ss_py_grow_gaps, ss_py_auto_rig;

static const ss_py_job_kind *const kinds[] = {&ss_py_bake_mesh,
                                              &ss_py_sample_mesh,
                                              &ss_py_bake_cloud,
                                              &ss_py_bake_gaussians,
                                              &ss_py_grow_gaps,
                                              &ss_py_auto_rig,
                                              NULL};

typedef struct {
    const ss_py_job_kind *kind;
    PyObject *arrays; // the request's, which the state points into
    ss_arena arena;
    void *state;
} order;

static bool take_order(const char *name, PyObject *request, order *taken) {
    for (const ss_py_job_kind *const *kind = kinds; *kind; kind++) {
        if (strcmp((*kind)->name, name) != 0) continue;
        const ss_py_record record = ss_py_open(request);
        taken->kind = *kind;
        taken->arrays = record.kept;
        taken->state = ss_arena_alloc(&taken->arena, 1, (*kind)->state_size);
        if (taken->state)
            (*kind)->read(&taken->arena, record, taken->state);
        else
            PyErr_NoMemory();
        return !PyErr_Occurred();
    }
    PyErr_Format(PyExc_ValueError, "there is no job called %s", name);
    return false;
}

static void drop_order(order *taken) {
    ss_arena_free(&taken->arena);
    Py_XDECREF(taken->arrays);
}

static ss_status run_order(ss_job *job, void *context) {
    order *taken = context;
    return taken->kind->run(job, &taken->arena, taken->state);
}

static PyObject *results_of(order *taken) {
    return taken->kind->results(&taken->arena, taken->state);
}

static PyObject *job_run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *request, *progress, *results = NULL;
    if (!PyArg_ParseTuple(arguments, "sOO", &name, &request, &progress)) return NULL;
    order taken = {0};
    if (take_order(name, request, &taken)) {
        ss_py_call call;
        ss_py_begin(&call, progress);
        if (ss_py_end(&call, run_order(&call.job, &taken))) results = results_of(&taken);
    }
    drop_order(&taken);
    return results;
}

// A job that runs beside Python. Dropping its capsule cancels it.
typedef struct {
    ss_task task;
    order taken;
    bool collected;
} running_job;

static const char running_name[] = "structsurfel.running_job";

static void drop_running(PyObject *capsule) {
    running_job *running = PyCapsule_GetPointer(capsule, running_name);
    running->task.cancelled = true;
    (void)ss_task_wait(&running->task);
    drop_order(&running->taken);
    PyMem_Free(running);
}

static PyObject *job_start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *request;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &request)) return NULL;
    PyObject *capsule = ss_py_capsule(running_name, sizeof(running_job), drop_running);
    if (!capsule) return NULL;
    running_job *running = PyCapsule_GetPointer(capsule, running_name);
    if (take_order(name, request, &running->taken) &&
        ss_task_start(&running->task, run_order, &running->taken) != SS_OK)
        PyErr_NoMemory();
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

// The stage and fraction while the job runs, and then, once, what job_run gives.
static PyObject *job_poll(PyObject *Py_UNUSED(module), PyObject *capsule) {
    running_job *running = PyCapsule_GetPointer(capsule, running_name);
    if (!running) return NULL;
    ss_task *task = &running->task;
    if (!task->done) return Py_BuildValue("sd", (const char *)task->stage, (double)task->fraction);
    if (running->collected) return PyErr_Format(PyExc_ValueError, "the job was collected already");
    running->collected = true;
    const bool is_done = ss_py_check(&task->job, ss_task_wait(task));
    return is_done ? results_of(&running->taken) : NULL;
}

PyMethodDef ss_py_jobs[] = {
    {"job_run", job_run, METH_VARARGS, NULL},
    {"job_start", job_start, METH_VARARGS, NULL},
    {"job_poll", job_poll, METH_O, NULL},
    {0},
};
