// structsurfel._core: the functions of every subject in one module. _core.pyi describes them.
#define SS_IMPORTS_NUMPY
#include "python/binding.h"

#include "gl/context.h"

extern PyMethodDef ss_py_jobs[];
extern PyMethodDef ss_py_anchors[];
extern PyMethodDef ss_py_detail[];
extern PyMethodDef ss_py_device[];
extern PyMethodDef ss_py_embedding[];
extern PyMethodDef ss_py_kinematics[];
extern PyMethodDef ss_py_nearest[];
extern PyMethodDef ss_py_pick[];
extern PyMethodDef ss_py_player[];
extern PyMethodDef ss_py_render[];
extern PyMethodDef ss_py_render_gaussians[];
extern PyMethodDef ss_py_settings[];
extern PyMethodDef ss_py_skeleton[];
extern PyMethodDef ss_py_springs[];
extern PyMethodDef ss_py_subdivide[];
extern PyMethodDef ss_py_label_maps[];
extern PyMethodDef ss_py_formats[];
extern PyMethodDef ss_py_mesh_formats[];

static PyMethodDef *const subjects[] = {
    ss_py_jobs,       ss_py_detail,     ss_py_device,           ss_py_nearest,  ss_py_pick,
    ss_py_player,     ss_py_render,     ss_py_render_gaussians, ss_py_settings, ss_py_springs,
    ss_py_subdivide,  ss_py_label_maps, ss_py_formats,          ss_py_skeleton, ss_py_mesh_formats,
    ss_py_kinematics, ss_py_embedding,  ss_py_anchors,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "structsurfel._core"};

PyMODINIT_FUNC PyInit__core(void) {
    if (PyArray_ImportNumPyAPI() < 0) return NULL;
    (void)Py_AtExit(ss_gl_shutdown);
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof subjects / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, subjects[i]) < 0) Py_CLEAR(module);
    return module;
}
