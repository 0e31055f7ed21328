// Subdivision of a whole mesh. The tables are a capsule, which threads may share.
#include "python/binding.h"

#include "geometry/sparse_weights.h"
#include "gl/refine.h"

enum { WIDTH = 4 };

static const char CAPSULE[] = "structsurfel.subdivision";

typedef struct {
    ss_arena arena;
    ss_subdivision subdivision;
} prepared;

static void close_tables(PyObject *capsule) {
    prepared *tables = PyCapsule_GetPointer(capsule, CAPSULE);
    ss_arena_free(&tables->arena);
    PyMem_Free(tables);
}

static PyObject *subdivision_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *starts_array, *corners_array;
    unsigned long long vertex_count;
    int rounds, loop;
    if (!PyArg_ParseTuple(arguments, "KOOip", &vertex_count, &starts_array, &corners_array, &rounds,
                          &loop))
        return NULL;
    size_t start_count = SS_ANY_ROWS;
    ss_polygons control = {.vertex_count = (size_t)vertex_count};
    control.starts = ss_py_input(starts_array, "starts", NPY_UINT32, 1, &start_count);
    if (!control.starts) return NULL;
    if (start_count == 0) return PyErr_Format(PyExc_ValueError, "starts is empty");
    control.face_count = start_count - 1;
    size_t corner_count = control.starts[control.face_count];
    control.corners = ss_py_input(corners_array, "corners", NPY_UINT32, 1, &corner_count);
    if (!control.corners) return NULL;

    PyObject *capsule = ss_py_capsule(CAPSULE, sizeof(prepared), close_tables);
    if (!capsule) return NULL;
    prepared *tables = PyCapsule_GetPointer(capsule, CAPSULE);
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_subdivision_build(&call.job, &tables->arena, &control,
                                               loop ? SS_LOOP : SS_CATMULL_CLARK, rounds,
                                               &tables->subdivision))) {
        Py_DECREF(capsule);
        return NULL;
    }
    // Refining reads the tables alone, so the faces can be given away.
    const ss_polygons *mesh = &tables->subdivision.refined;
    PyObject *corners = ss_py_adopt(&tables->arena, (void *)mesh->corners, NPY_INT32,
                                    mesh->starts[mesh->face_count], 0);
    return Py_BuildValue("NnN", capsule, (Py_ssize_t)mesh->vertex_count, corners);
}

// The CPU writes points, each moved by `shift`. The GPU, with None for that, writes whole rows.
static PyObject *subdivision_refine(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *control_array, *shift_array, *out_array;
    if (!PyArg_ParseTuple(arguments, "OOOO", &capsule, &control_array, &shift_array, &out_array))
        return NULL;
    const prepared *tables = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!tables) return NULL;
    const ss_subdivision *subdivision = &tables->subdivision;
    if (subdivision->rounds == 0) return PyErr_Format(PyExc_ValueError, "there are no rounds");
    size_t coarse = subdivision->tables[0].input_count, fine = subdivision->refined.vertex_count;
    size_t axes = 3;
    const float *control = ss_py_input(control_array, "vertices", NPY_FLOAT32, WIDTH, &coarse);
    const float *shift = ss_py_optional(shift_array, "shift", NPY_FLOAT32, 1, &axes);
    float *out = ss_py_output(out_array, "out", NPY_FLOAT32, shift ? 3 : WIDTH, &fine);
    ss_py_call call;
    SS_PY_RUN(&call, shift ? ss_subdivision_refine_points(subdivision, control, shift, out)
                           : ss_gl_refine_once(&call.job, subdivision, WIDTH, control, out));
    return ss_py_done(NULL);
}

static PyObject *subdivision_shares(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *groups, *weights, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO", &capsule, &groups, &weights)) return NULL;
    const prepared *tables = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!tables) return NULL;
    const ss_subdivision *subdivision = &tables->subdivision;
    if (subdivision->rounds == 0) return PyErr_Format(PyExc_ValueError, "there are no rounds");
    size_t coarse = subdivision->tables[0].input_count;
    const size_t fine = subdivision->refined.vertex_count;
    ss_sparse_weights control, refined;
    control.groups = (int32_t *)ss_py_input(groups, "groups", NPY_INT32, SS_SPARSE_WIDTH, &coarse);
    control.weights =
        (float *)ss_py_input(weights, "weights", NPY_FLOAT32, SS_SPARSE_WIDTH, &coarse);
    if (PyErr_Occurred()) return NULL;
    ss_arena arena = {0};
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (ss_py_end(&call, ss_subdivide_weights(&call.job, &arena, subdivision, control, &refined))) {
        groups = ss_py_adopt(&arena, refined.groups, NPY_INT32, fine, SS_SPARSE_WIDTH);
        weights = ss_py_adopt(&arena, refined.weights, NPY_FLOAT32, fine, SS_SPARSE_WIDTH);
        result = Py_BuildValue("NN", groups, weights);
    }
    ss_arena_free(&arena);
    return result;
}

PyMethodDef ss_py_subdivide[] = {
    {"subdivision_open", subdivision_open, METH_VARARGS, NULL},
    {"subdivision_refine", subdivision_refine, METH_VARARGS, NULL},
    {"subdivision_shares", subdivision_shares, METH_VARARGS, NULL},
    {0},
};
