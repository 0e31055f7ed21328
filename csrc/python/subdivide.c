// Subdivision of a whole mesh. The tables are a capsule, which threads may share.
#include "python/binding.h"

#include "geometry/sparse_weights.h"
#include "gl/refine.h"

enum { WIDTH = 4 };

static const char CAPSULE[] = "structsurfel.subdivision";

static const ss_subdivision *tables_in(PyObject *capsule) {
    const ss_subdivision *tables = ss_py_state(capsule, CAPSULE);
    if (tables && tables->rounds == 0) PyErr_SetString(PyExc_ValueError, "there are no rounds");
    return PyErr_Occurred() ? NULL : tables;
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

    ss_py_held *held;
    PyObject *capsule = ss_py_capsule(CAPSULE, sizeof(ss_subdivision), NULL, &held);
    if (!capsule) return NULL;
    ss_subdivision *tables = held->state;
    const ss_scheme scheme = loop ? SS_LOOP : SS_CATMULL_CLARK;
    ss_py_call call;
    SS_PY_RUN(&call,
              ss_subdivision_build(&call.job, &held->arena, &control, scheme, rounds, tables));
    if (PyErr_Occurred()) return ss_py_done(capsule);
    // Refining reads the tables alone, so the faces can be given away.
    const ss_polygons *mesh = &tables->refined;
    PyObject *corners = ss_py_adopt(&held->arena, (void *)mesh->corners, NPY_INT32,
                                    mesh->starts[mesh->face_count], 0);
    return Py_BuildValue("NnN", capsule, (Py_ssize_t)mesh->vertex_count, corners);
}

// The CPU writes points, each moved by `shift`. The GPU, with None for that, writes whole rows.
static PyObject *subdivision_refine(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *control_array, *shift_array, *out_array;
    if (!PyArg_ParseTuple(arguments, "OOOO", &capsule, &control_array, &shift_array, &out_array))
        return NULL;
    const ss_subdivision *subdivision = tables_in(capsule);
    if (!subdivision) return NULL;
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
    PyObject *capsule, *groups, *weights;
    if (!PyArg_ParseTuple(arguments, "OOO", &capsule, &groups, &weights)) return NULL;
    const ss_subdivision *subdivision = tables_in(capsule);
    if (!subdivision) return NULL;
    size_t coarse = subdivision->tables[0].input_count;
    const size_t fine = subdivision->refined.vertex_count;
    ss_sparse_weights control, refined = {0};
    control.groups = (int32_t *)ss_py_input(groups, "groups", NPY_INT32, SS_SPARSE_WIDTH, &coarse);
    control.weights =
        (float *)ss_py_input(weights, "weights", NPY_FLOAT32, SS_SPARSE_WIDTH, &coarse);
    SS_SCRATCH(arena);
    ss_py_call call;
    SS_PY_RUN(&call, ss_subdivide_weights(&call.job, arena, subdivision, control, &refined));
    groups = ss_py_adopt(arena, refined.groups, NPY_INT32, fine, SS_SPARSE_WIDTH);
    weights = ss_py_adopt(arena, refined.weights, NPY_FLOAT32, fine, SS_SPARSE_WIDTH);
    return Py_BuildValue("NN", groups, weights);
}

PyMethodDef ss_py_subdivide[] = {
    {"subdivision_open", subdivision_open, METH_VARARGS, NULL},
    {"subdivision_refine", subdivision_refine, METH_VARARGS, NULL},
    {"subdivision_shares", subdivision_shares, METH_VARARGS, NULL},
    {0},
};
