// The nearest places on a mesh.
#include "python/binding.h"

#include "geometry/nearest.h"

static PyObject *nearest_on_mesh(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vertices, *triangles, *points, *found_array, *weights_array;
    if (!PyArg_ParseTuple(arguments, "OOOOO", &vertices, &triangles, &points, &found_array,
                          &weights_array))
        return NULL;
    ss_nearest_input in;
    in.vertex_count = in.triangle_count = in.point_count = SS_ANY_ROWS;
    in.vertices = ss_py_input(vertices, "vertices", NPY_FLOAT, 3, &in.vertex_count);
    in.triangles = ss_py_input(triangles, "triangles", NPY_INT32, 3, &in.triangle_count);
    in.points = ss_py_input(points, "points", NPY_FLOAT, 3, &in.point_count);
    int32_t *found = ss_py_output(found_array, "found", NPY_INT32, 1, &in.point_count);
    float *weights = ss_py_output(weights_array, "weights", NPY_FLOAT, 3, &in.point_count);
    if (PyErr_Occurred()) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_nearest_on_mesh(&call.job, &in, found, weights))) return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ss_py_nearest[] = {
    {"nearest_on_mesh", nearest_on_mesh, METH_VARARGS, NULL},
    {0},
};
