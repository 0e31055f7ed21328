// The points of a capture under a brush, a box or a lasso.
#include "python/binding.h"

#include "pick/pick.h"

#include <string.h>

static PyObject *pick(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *positions, *normals, *radii, *scales, *rotations, *opacity, *lens, *corners;
    ss_pick_scene scene = {.count = SS_ANY_ROWS};
    ss_outline outline = {.count = SS_ANY_ROWS};
    int visible_only;
    if (!PyArg_ParseTuple(arguments, "(OOOOOO)(Offii)Ofp", &positions, &normals, &radii, &scales,
                          &rotations, &opacity, &lens, &scene.nearest, &scene.furthest,
                          &scene.width, &scene.height, &corners, &outline.radius, &visible_only))
        return NULL;
    scene.positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, &scene.count);
    scene.normals = ss_py_input(normals, "normals", NPY_FLOAT32, 3, &scene.count);
    scene.radii = ss_py_input(radii, "radii", NPY_FLOAT32, 1, &scene.count);
    if ((scene.scales = ss_py_optional(scales, "scales", NPY_FLOAT32, 3, &scene.count))) {
        scene.rotations = ss_py_input(rotations, "rotations", NPY_FLOAT32, 4, &scene.count);
        scene.opacity = ss_py_input(opacity, "opacity", NPY_FLOAT32, 1, &scene.count);
    }
    outline.corners = ss_py_input(corners, "corners", NPY_FLOAT32, 2, &outline.count);
    vec4s *const lens_rows[] = {&scene.to_x, &scene.to_y, &scene.to_w, &scene.to_depth};
    size_t count = 4;
    const float *values = ss_py_input(lens, "lens", NPY_FLOAT32, 4, &count);
    if (!values) return NULL;
    for (size_t row = 0; row < 4; row++)
        memcpy(lens_rows[row]->raw, &values[4 * row], sizeof(vec4));

    ss_arena arena = {0};
    uint32_t *rows = NULL;
    PyObject *result = NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const ss_status status =
        ss_pick(&call.job, &arena, &scene, &outline, visible_only, &rows, &count);
    if (ss_py_end(&call, status)) result = ss_py_adopt(&arena, rows, NPY_INT32, count, 0);
    ss_arena_free(&arena);
    return result;
}

PyMethodDef ss_py_pick[] = {
    {"pick", pick, METH_VARARGS, NULL},
    {0},
};
