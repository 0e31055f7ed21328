// libzstd, for SPZ files. Python has no module for it before 3.14.
#include "python/binding.h"

#include <zstd.h>

// Fills `unpacked` exactly, so the caller's allocation bounds the work.
static PyObject *zstd_decompress(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *packed, *unpacked;
    if (!PyArg_ParseTuple(arguments, "OO", &packed, &unpacked)) return NULL;
    size_t packed_size = SS_ANY_ROWS, size = SS_ANY_ROWS;
    const void *source = ss_py_input(packed, "packed", NPY_UINT8, 1, &packed_size);
    void *target = ss_py_output(unpacked, "unpacked", NPY_UINT8, 1, &size);
    if (!target) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const size_t written = ZSTD_decompress(target, size, source, packed_size);
    ss_status status = SS_OK;
    if (written != size)
        status = SS_FAIL(&call.job, SS_BAD_INPUT, "the file is damaged or cut short (%s)",
                         ZSTD_isError(written) ? ZSTD_getErrorName(written) : "too little data");
    if (!ss_py_end(&call, status)) return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ss_py_zstd[] = {
    {"zstd_decompress", zstd_decompress, METH_VARARGS, NULL},
    {0},
};
