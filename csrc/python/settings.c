// Thread count and SIMD choice, for tests and benchmarks.
#include "python/binding.h"

#include "base/cpu.h"
#include "base/parallel.h"

static PyObject *configure(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int threads, simd;
    if (!PyArg_ParseTuple(arguments, "ip", &threads, &simd)) return NULL;
    ss_set_threads(threads);
    ss_allow_simd(simd);
    Py_RETURN_NONE;
}

static PyObject *configuration(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return Py_BuildValue("is", ss_threads(), ss_kernels_name());
}

PyMethodDef ss_py_settings[] = {
    {"configure", configure, METH_VARARGS, NULL},
    {"configuration", configuration, METH_NOARGS, NULL},
    {0},
};
