// What OpenGL device there is, and settings of it for tests and benchmarks.
#include "python/binding.h"

#include "gl/context.h"
#include "gl/counts.h"

static PyObject *gl_device(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    ss_py_call call;
    ss_gl_device device;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gl_describe(&call.job, &device))) return NULL;
    return Py_BuildValue("sO", device.renderer, device.hardware ? Py_True : Py_False);
}

static PyObject *gl_lower_limits(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_ssize_t buffer_bytes, window_bytes, groups;
    if (!PyArg_ParseTuple(arguments, "nnn", &buffer_bytes, &window_bytes, &groups)) return NULL;
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_lower_limits(&call.job, (size_t)buffer_bytes, (size_t)window_bytes,
                                        (size_t)groups));
    return ss_py_done(NULL);
}

static PyObject *gl_losses(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return PyLong_FromUnsignedLong(ss_gl_losses());
}

static PyObject *gl_simulate_loss(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int calls;
    if (!PyArg_ParseTuple(arguments, "i", &calls)) return NULL;
    ss_py_call call;
    SS_PY_RUN(&call, (ss_gl_simulate_loss(calls), SS_OK));
    return ss_py_done(NULL);
}

static PyObject *gl_counts(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    PyObject *counts = PyTuple_New(SS_GL_COUNT_NAMES);
    for (int name = 0; counts && name < SS_GL_COUNT_NAMES; name++) {
        PyObject *count = PyLong_FromUnsignedLongLong(ss_gl_counted((ss_gl_count_name)name));
        if (!count || PyTuple_SetItem(counts, name, count) < 0) Py_CLEAR(counts);
    }
    return counts;
}

PyMethodDef ss_py_device[] = {
    {"gl_device", gl_device, METH_NOARGS, NULL},
    {"gl_lower_limits", gl_lower_limits, METH_VARARGS, NULL},
    {"gl_losses", gl_losses, METH_NOARGS, NULL},
    {"gl_simulate_loss", gl_simulate_loss, METH_VARARGS, NULL},
    {"gl_counts", gl_counts, METH_NOARGS, NULL},
    {0},
};
