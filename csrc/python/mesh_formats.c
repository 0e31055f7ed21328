// The hot loops of reading OBJ and PLY meshes.
#include "python/record.h"

#include "formats/obj.h"
#include "formats/ply_lists.h"
#include "formats/polygons.h"

static PyObject *parse_obj(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text;
    Py_ssize_t size;
    int positions_only;
    if (!PyArg_ParseTuple(arguments, "y#p", &text, &size, &positions_only)) return NULL;
    SS_SCRATCH(arena);
    ss_obj obj = {0};
    ss_py_call call;
    SS_PY_RUN(&call, ss_parse_obj(&call.job, arena, text, size, positions_only, &obj));
    if (PyErr_Occurred()) return NULL;
    const ss_obj_counts count = obj.count;
    return SS_PY_RESULTS(arena, {"vertices", obj.vertices, NPY_FLOAT64, count.vertices, 3},
                         {"colors", obj.colors, NPY_FLOAT32, count.vertices, 3},
                         {"is_colored", obj.is_colored, NPY_BOOL, count.vertices, 0},
                         {"uvs", obj.uvs, NPY_FLOAT32, count.uvs + 1, 2},
                         {"normals", obj.normals, NPY_FLOAT32, count.normals + 1, 3},
                         {"sides", obj.sides, NPY_INT32, count.elements, 0},
                         {"flags", obj.flags, NPY_UINT8, count.elements, 0},
                         {"corners", obj.corners, NPY_INT32, count.corners, 0},
                         {"corner_uvs", obj.corner_uvs, NPY_INT32, count.corners, 0},
                         {"corner_normals", obj.corner_normals, NPY_INT32, count.corners, 0},
                         {"statements", obj.statements, NPY_INT64, count.statements,
                          sizeof(ss_obj_statement) / sizeof(int64_t)});
}

static PyObject *obj_has_surface(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "y#", &text, &size)) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const bool found = ss_obj_has_surface(text, size);
    return ss_py_end(&call, SS_OK) ? PyBool_FromLong(found) : NULL;
}

static PyObject *triangulate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vertices, *corners, *starts, *sides, *arrays[2];
    if (!PyArg_ParseTuple(arguments, "OOOOOO", &vertices, &corners, &starts, &sides, &arrays[0],
                          &arrays[1]))
        return NULL;
    ss_polygons all = {
        .vertex_count = SS_ANY_ROWS, .corner_count = SS_ANY_ROWS, .count = SS_ANY_ROWS};
    all.vertices = ss_py_input(vertices, "vertices", NPY_FLOAT64, 3, &all.vertex_count);
    all.corners = ss_py_input(corners, "corners", NPY_INT32, 1, &all.corner_count);
    all.starts = ss_py_input(starts, "starts", NPY_INT32, 1, &all.count);
    all.sides = ss_py_input(sides, "sides", NPY_INT32, 1, &all.count);
    size_t room = SS_ANY_ROWS;
    int32_t *faces = ss_py_output(arrays[0], "faces", NPY_INT32, 3, &room);
    int32_t *places = ss_py_output(arrays[1], "places", NPY_INT32, 3, &room);
    ss_py_call call;
    SS_PY_RUN(&call, ss_triangulate(&call.job, &all, faces, places, room));
    return ss_py_done(NULL);
}

// Reads a ListLayout.
static ss_ply_element read_element(ss_py_record layout) {
    ss_ply_element element = {.list_count = SS_ANY_ROWS};
    element.lists = ss_py_array(layout, "lists", NPY_UINT32, 3, &element.list_count);
    element.rows = ss_py_count(layout, "rows");
    element.tail = ss_py_count(layout, "tail");
    element.is_big_endian = ss_py_text_is(layout, "order", ">");
    return element;
}

static PyObject *ply_measure(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const uint8_t *bytes;
    Py_ssize_t size;
    PyObject *object, *array;
    if (!PyArg_ParseTuple(arguments, "y#OO", &bytes, &size, &object, &array)) return NULL;
    const ss_py_record layout = ss_py_open(object);
    ss_ply_element element = read_element(layout);
    int32_t *lengths = ss_py_output(array, "lengths", NPY_INT32, element.list_count, &element.rows);
    if (!lengths) return ss_py_done(layout.kept);
    size_t used = 0;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const bool fits = ss_ply_measure(bytes, size, &element, lengths, &used);
    if (!ss_py_end(&call, SS_OK) || !fits) return ss_py_done(layout.kept);
    Py_XDECREF(layout.kept);
    return PyLong_FromSize_t(used);
}

static PyObject *ply_extract(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const uint8_t *bytes;
    Py_ssize_t size, list;
    PyObject *object, *array;
    if (!PyArg_ParseTuple(arguments, "y#OnO", &bytes, &size, &object, &list, &array)) return NULL;
    const ss_py_record layout = ss_py_open(object);
    const ss_ply_element element = read_element(layout);
    size_t room = SS_ANY_ROWS;
    uint8_t *out = ss_py_output(array, "out", NPY_UINT8, 1, &room);
    ss_py_call call;
    SS_PY_RUN(&call, ss_ply_extract(bytes, size, &element, list, out, room)
                         ? SS_OK
                         : SS_FAIL(&call.job, SS_BAD_INPUT, "the rows do not fit their room"));
    return ss_py_done(layout.kept);
}

PyMethodDef ss_py_mesh_formats[] = {
    {"obj_has_surface", obj_has_surface, METH_VARARGS, NULL},
    {"parse_obj", parse_obj, METH_VARARGS, NULL},
    {"ply_extract", ply_extract, METH_VARARGS, NULL},
    {"ply_measure", ply_measure, METH_VARARGS, NULL},
    {"triangulate", triangulate, METH_VARARGS, NULL},
    {0},
};
