// Subdivision of a whole mesh, on either device.
#include "python/binding.h"

#include "gl/refine.h"

enum { WIDTH = 4 };

static ss_status refine(ss_job *job, ss_arena *arena, const ss_subdivision *subdivision,
                        bool on_gpu, const float *control, float **points) {
    float *scratch;
    SS_ALLOC(arena, *points, subdivision->refined.vertex_count * WIDTH);
    if (on_gpu) return ss_gl_refine_once(job, subdivision, WIDTH, control, *points);
    SS_ALLOC(arena, scratch, subdivision->refined.vertex_count * WIDTH);
    ss_subdivision_refine(subdivision, WIDTH, control, *points, scratch);
    return SS_OK;
}

static PyObject *subdivide(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *points_array, *starts_array, *corners_array;
    int rounds, loop, on_gpu;
    if (!PyArg_ParseTuple(arguments, "OOOipp", &points_array, &starts_array, &corners_array,
                          &rounds, &loop, &on_gpu))
        return NULL;
    size_t start_count = SS_ANY_ROWS;
    ss_polygons control = {.vertex_count = SS_ANY_ROWS};
    const float *coarse =
        ss_py_input(points_array, "vertices", NPY_FLOAT32, WIDTH, &control.vertex_count);
    control.starts = ss_py_input(starts_array, "starts", NPY_UINT32, 1, &start_count);
    if (!control.starts) return NULL;
    if (start_count == 0) return PyErr_Format(PyExc_ValueError, "starts is empty");
    control.face_count = start_count - 1;
    size_t corner_count = control.starts[control.face_count];
    control.corners = ss_py_input(corners_array, "corners", NPY_UINT32, 1, &corner_count);
    if (!control.corners) return NULL;

    ss_arena arena = {0};
    ss_subdivision subdivision;
    float *fine = NULL;
    PyObject *result = NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    ss_status status = ss_subdivision_build(
        &call.job, &arena, &control, loop ? SS_LOOP : SS_CATMULL_CLARK, rounds, &subdivision);
    if (status == SS_OK) status = refine(&call.job, &arena, &subdivision, on_gpu, coarse, &fine);
    if (ss_py_end(&call, status)) {
        const ss_polygons *mesh = &subdivision.refined;
        PyObject *points = ss_py_adopt(&arena, fine, NPY_FLOAT32, mesh->vertex_count, WIDTH);
        PyObject *corners = ss_py_adopt(&arena, (void *)mesh->corners, NPY_INT32,
                                        mesh->starts[mesh->face_count], 0);
        result = Py_BuildValue("NN", points, corners);
    }
    ss_arena_free(&arena);
    return result;
}

PyMethodDef ss_py_subdivide[] = {
    {"subdivide", subdivide, METH_VARARGS, NULL},
    {0},
};
