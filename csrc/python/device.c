// What OpenGL device there is.
#include "python/binding.h"

#include "gl/context.h"

static PyObject *gl_device(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    ss_py_call call;
    ss_gl_device device;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gl_describe(&call.job, &device))) return NULL;
    return Py_BuildValue("sO", device.renderer, device.hardware ? Py_True : Py_False);
}

static PyObject *gl_has_hardware(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const bool found = ss_gl_has_hardware();
    ss_py_end(&call, SS_OK);
    return PyBool_FromLong(found);
}

PyMethodDef ss_py_device[] = {
    {"gl_device", gl_device, METH_NOARGS, NULL},
    {"gl_has_hardware", gl_has_hardware, METH_NOARGS, NULL},
    {0},
};
