// structsurfel._core: the functions of every subject in one module. _core.pyi describes them.
#define SS_IMPORTS_NUMPY
#include "python/binding.h"

extern PyMethodDef ss_py_settings[];

static PyMethodDef *const subjects[] = {
    ss_py_settings,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "structsurfel._core"};

PyMODINIT_FUNC PyInit__core(void) {
    if (PyArray_ImportNumPyAPI() < 0) return NULL;
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof subjects / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, subjects[i]) < 0) Py_CLEAR(module);
    return module;
}
