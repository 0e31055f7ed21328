// The points of a capture under a brush, a box or a lasso.
#include "python/record.h"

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

PyMethodDef ss_py_pick[] = {
    {"pick", pick, METH_VARARGS, NULL},
    {0},
};
