// Pictures of surfels.
#include "python/binding.h"

#include "gl/render.h"

#include <string.h>

static PyObject *render(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *positions, *normals, *radii, *colors, *axes_array, *image;
    ss_gl_view view = {0};
    uint8_t *background = view.background;
    int width, height;
    if (!PyArg_ParseTuple(arguments, "OOOO(ddd)Of(bbbb)(ii)O", &positions, &normals, &radii,
                          &colors, &view.eye[0], &view.eye[1], &view.eye[2], &axes_array,
                          &view.focal_length, &background[0], &background[1], &background[2],
                          &background[3], &width, &height, &image))
        return NULL;
    ss_gl_surfels surfels = {.count = SS_ANY_ROWS};
    surfels.positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, &surfels.count);
    surfels.normals = ss_py_input(normals, "normals", NPY_FLOAT32, 3, &surfels.count);
    surfels.radii = ss_py_input(radii, "radii", NPY_FLOAT32, 1, &surfels.count);
    surfels.colors = ss_py_input(colors, "colors", NPY_UINT8, 3, &surfels.count);
    size_t axis_count = 3, pixel_count = (size_t)width * (size_t)height;
    const float *axes = ss_py_input(axes_array, "axes", NPY_FLOAT32, 3, &axis_count);
    uint8_t *rgba = ss_py_output(image, "image", NPY_UINT8, 4, &pixel_count);
    if (!rgba) return NULL;
    memcpy(view.axes, axes, sizeof view.axes);
    view.axis_x = (float)width / 2;
    view.axis_y = (float)height / 2;

    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gl_render(&call.job, &surfels, view, width, height, rgba)))
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ss_py_render[] = {
    {"render", render, METH_VARARGS, NULL},
    {0},
};
