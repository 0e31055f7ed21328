// Skeletons, and the weights that bind a mesh to one.
#include "python/skeleton.h"

#include "play/skeleton.h"

// An array of n + 1 starts. Returns n.
static size_t read_starts(PyObject *array, const uint32_t **starts) {
    size_t rows = SS_ANY_ROWS;
    *starts = ss_py_input(array, "starts", NPY_INT32, 1, &rows);
    if (*starts && rows == 0) PyErr_SetString(PyExc_ValueError, "starts must not be empty");
    return PyErr_Occurred() ? 0 : rows - 1;
}

void ss_py_read_weight_table(PyObject *tuple, ss_weight_table *table) {
    PyObject *starts, *blocks, *weights;
    if (PyErr_Occurred() || !PyArg_Parse(tuple, "(OOO)", &starts, &blocks, &weights)) return;
    table->point_count = read_starts(starts, &table->starts);
    table->entry_count = SS_ANY_ROWS;
    table->blocks = ss_py_input(blocks, "blocks", NPY_INT32, 1, &table->entry_count);
    table->weights = ss_py_input(weights, "weights", NPY_FLOAT32, 1, &table->entry_count);
}

void ss_py_read_weighted_surface(PyObject *tuple, ss_weighted_surface *weighted) {
    PyObject *table, *vertices, *triangles;
    unsigned block_count;
    if (tuple == Py_None || PyErr_Occurred() ||
        !PyArg_Parse(tuple, "(IOOO)", &block_count, &table, &vertices, &triangles))
        return;
    weighted->block_count = block_count;
    ss_py_read_weight_table(table, &weighted->table);
    if (vertices == Py_None) return;
    weighted->triangle_count = SS_ANY_ROWS;
    weighted->vertices =
        ss_py_input(vertices, "vertices", NPY_FLOAT32, 3, &weighted->table.point_count);
    weighted->triangles =
        ss_py_input(triangles, "triangles", NPY_INT32, 3, &weighted->triangle_count);
}

void ss_py_read_carrier(PyObject *tuple, ss_carrier *carrier) {
    PyObject *points, *table, *face_starts, *corners;
    int is_loop, is_linear;
    if (tuple == Py_None || PyErr_Occurred() ||
        !PyArg_Parse(tuple, "(OOOOpp)", &points, &table, &face_starts, &corners, &is_loop,
                     &is_linear))
        return;
    ss_py_read_weight_table(table, &carrier->table);
    carrier->points = ss_py_input(points, "points", NPY_FLOAT32, 3, &carrier->table.point_count);
    carrier->scheme = is_loop ? SS_LOOP : SS_CATMULL_CLARK;
    carrier->linear = is_linear;
    ss_polygons *faces = &carrier->faces;
    faces->vertex_count = carrier->table.point_count;
    faces->face_count = read_starts(face_starts, &faces->starts);
    if (PyErr_Occurred()) return;
    size_t corner_count = faces->starts[faces->face_count];
    faces->corners = ss_py_input(corners, "corners", NPY_INT32, 1, &corner_count);
}

static PyObject *chain_joints(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *parent_array, *matrix_array;
    if (!PyArg_ParseTuple(arguments, "OO", &parent_array, &matrix_array)) return NULL;
    size_t count = SS_ANY_ROWS;
    const int32_t *parents = ss_py_input(parent_array, "parents", NPY_INT32, 1, &count);
    ss_transform *matrices = ss_py_output(matrix_array, "matrices", NPY_FLOAT64, 16, &count);
    ss_job job = {0};
    if (PyErr_Occurred() || !ss_py_check(&job, ss_chain_joints(&job, count, parents, matrices)))
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ss_py_skeleton[] = {
    {"chain_joints", chain_joints, METH_VARARGS, NULL},
    {0},
};
