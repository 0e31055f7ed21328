// The points of a capture under a brush, a box, a lasso or a click, and those that a flood takes.
#include "python/record.h"

#include "pick/flood.h"
#include "pick/pick.h"

#include <string.h>

static void read_scene(ss_py_record record, ss_pick_scene *scene) {
    vec4s *const rows[] = {&scene->to_x, &scene->to_y, &scene->to_w, &scene->to_depth};
    const float *lens = ss_py_array(record, "lens", NPY_FLOAT32, 16, &(size_t){1});
    for (size_t row = 0; lens && row < 4; row++)
        memcpy(rows[row]->raw, &lens[4 * row], sizeof(vec4));
    scene->nearest = (float)ss_py_number(record, "nearest");
    scene->furthest = (float)ss_py_number(record, "furthest");
    scene->width = (int)fmin(fmax(ss_py_number(record, "width"), 0), INT_MAX);
    scene->height = (int)fmin(fmax(ss_py_number(record, "height"), 0), INT_MAX);
    size_t *count = &scene->count;
    *count = SS_ANY_ROWS;
    scene->positions = ss_py_array(record, "positions", NPY_FLOAT32, 3, count);
    scene->normals = ss_py_array(record, "normals", NPY_FLOAT32, 3, count);
    scene->radii = ss_py_array(record, "radii", NPY_FLOAT32, 1, count);
    scene->scales = ss_py_optional_array(record, "scales", NPY_FLOAT32, 3, count);
    if (!scene->scales) return;
    scene->rotations = ss_py_array(record, "rotations", NPY_FLOAT32, 4, count);
    scene->opacity = ss_py_array(record, "opacity", NPY_FLOAT32, 1, count);
}

static PyObject *pick(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *scene_object, *outline_object;
    int visible_only;
    if (!PyArg_ParseTuple(arguments, "OOp", &scene_object, &outline_object, &visible_only))
        return NULL;
    const ss_py_record record = ss_py_open(scene_object), path = {outline_object, record.kept};
    ss_pick_scene scene = {0};
    read_scene(record, &scene);
    ss_outline outline = {.count = SS_ANY_ROWS, .radius = (float)ss_py_number(path, "radius")};
    outline.corners = ss_py_array(path, "corners", NPY_FLOAT32, 2, &outline.count);

    SS_SCRATCH(arena);
    uint32_t *rows = NULL;
    size_t count = 0;
    ss_py_call call;
    SS_PY_RUN(&call, ss_pick(&call.job, arena, &scene, &outline, visible_only, &rows, &count));
    Py_XDECREF(record.kept);
    return ss_py_adopt(arena, rows, NPY_INT32, count, 0);
}

static PyObject *pick_at(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *scene_object;
    vec2s place;
    if (!PyArg_ParseTuple(arguments, "Off", &scene_object, &place.x, &place.y)) return NULL;
    const ss_py_record record = ss_py_open(scene_object);
    ss_pick_scene scene = {0};
    read_scene(record, &scene);

    uint32_t row = SS_NONE;
    ss_py_call call;
    SS_PY_RUN(&call, ss_pick_at(&call.job, &scene, place, &row));
    Py_XDECREF(record.kept);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(row == SS_NONE ? -1 : (long)row);
}

static PyObject *adjacency(PyObject *Py_UNUSED(module), PyObject *array) {
    size_t count = SS_ANY_ROWS;
    const vec3s *positions = ss_py_input(array, "positions", NPY_FLOAT32, 3, &count);

    SS_SCRATCH(arena);
    ss_adjacency found = {0};
    ss_py_call call;
    SS_PY_RUN(&call, ss_adjacency_of(&call.job, arena, positions, count, &found));
    return SS_PY_RESULTS(
        arena, {"points", (void *)found.points, NPY_INT32, found.count, 0},
        {"neighbors", (void *)found.neighbors, NPY_INT32, found.count, SS_FLOOD_NEIGHBORS});
}

static PyObject *flood(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *graph_object, *mask;
    Py_ssize_t seed;
    if (!PyArg_ParseTuple(arguments, "OnO", &graph_object, &seed, &mask)) return NULL;
    const ss_py_record record = ss_py_open(graph_object);
    ss_adjacency graph = {.count = SS_ANY_ROWS};
    bool *is_taken = ss_py_output(mask, "is_taken", NPY_BOOL, 1, &graph.count);
    graph.points = ss_py_array(record, "points", NPY_INT32, 1, &graph.count);
    graph.neighbors = ss_py_array(record, "neighbors", NPY_INT32, SS_FLOOD_NEIGHBORS, &graph.count);

    ss_py_call call;
    SS_PY_RUN(&call, ss_flood(&call.job, &graph, (size_t)seed, is_taken));
    return ss_py_done(record.kept);
}

PyMethodDef ss_py_pick[] = {
    {"pick", pick, METH_VARARGS, NULL},
    {"pick_at", pick_at, METH_VARARGS, NULL},
    {"adjacency", adjacency, METH_O, NULL},
    {"flood", flood, METH_VARARGS, NULL},
    {0},
};
