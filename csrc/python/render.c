// Discs on the device, and pictures of them. Discs are a capsule, which nobody may draw while it
// is being filled.
#include "python/render.h"

#include "gl/reach.h"
#include "gl/render.h"
#include "python/record.h"

#include <string.h>

static const char CAPSULE[] = "structsurfel.discs";

int ss_py_to_discs(PyObject *capsule, void *discs) {
    *(void **)discs = PyCapsule_GetPointer(capsule, CAPSULE);
    return *(void **)discs != NULL;
}

static void delete_discs(PyObject *capsule) {
    ss_gl_discs *discs = PyCapsule_GetPointer(capsule, CAPSULE);
    // Deleting may wait for the OpenGL thread.
    PyThreadState *thread = PyEval_SaveThread();
    ss_gl_discs_delete(discs);
    PyEval_RestoreThread(thread);
    PyMem_Free(discs);
}

static PyObject *discs_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return ss_py_capsule(CAPSULE, sizeof(ss_gl_discs), delete_discs);
}

static PyObject *discs_upload(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_gl_discs *discs;
    PyObject *positions, *normals, *radii, *colors, *block, *generated;
    if (!PyArg_ParseTuple(arguments, "O&OOOOOO", ss_py_to_discs, &discs, &positions, &normals,
                          &radii, &colors, &block, &generated))
        return NULL;
    ss_gl_surfels surfels = {.count = SS_ANY_ROWS};
    surfels.positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, &surfels.count);
    surfels.normals = ss_py_input(normals, "normals", NPY_FLOAT32, 3, &surfels.count);
    surfels.radii = ss_py_input(radii, "radii", NPY_FLOAT32, 1, &surfels.count);
    surfels.colors = ss_py_input(colors, "colors", NPY_UINT8, 3, &surfels.count);
    surfels.block = ss_py_optional(block, "block", NPY_INT32, 1, &surfels.count);
    surfels.generated = ss_py_input(generated, "generated", NPY_BOOL, 1, &surfels.count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_discs_upload(&call.job, discs, &surfels));
    return ss_py_done(NULL);
}

static void read_layer(ss_py_record record, ss_gl_layer *layer) {
    const ss_py_record rest = ss_py_field(record, "rest"), soft = ss_py_field(record, "soft");
    const ss_py_record posed = ss_py_field(soft, "resident"), fade = ss_py_field(record, "fade");
    if (PyErr_Occurred() || !ss_py_to_discs(rest.object, (void *)&layer->rest) ||
        (!ss_py_is_none(posed) && !ss_py_to_discs(posed.object, (void *)&layer->soft)))
        return;
    layer->coarsening = layer->soft ? (float)ss_py_number(soft, "coarsening") : 1;
    const char *const terms[] = {"rise", "rise_slope", "fall", "fall_slope"};
    for (int term = 0; term < 4; term++)
        layer->fade[term] = (float)ss_py_number(fade, terms[term]);
    layer->range_count = layer->block_count = SS_ANY_ROWS;
    layer->ranges = ss_py_array(record, "runs", NPY_INT32, 2, &layer->range_count);
    layer->transforms = ss_py_array(record, "transforms", NPY_FLOAT64, 16, &layer->block_count);
    layer->palette = ss_py_optional_array(record, "palette", NPY_UINT8, 3,
                                          &(size_t){layer->block_count + SS_GL_UNMOVED});
}

// For PyMem_Free. The record keeps what the layers point to.
static ss_gl_layer *read_layers(ss_py_record listed, size_t *count) {
    *count = (size_t)PyTuple_Size(listed.object);
    ss_gl_layer *layers = PyErr_Occurred() ? NULL : PyMem_Calloc(*count + 1, sizeof *layers);
    if (!layers && !PyErr_Occurred()) PyErr_NoMemory();
    for (size_t i = 0; layers && i < *count; i++)
        read_layer(ss_py_item(listed, i), &layers[i]);
    return layers;
}

static PyObject *render(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple, *axes_array, *image;
    ss_gl_picture picture = {0};
    double *eye = picture.viewpoint.eye;
    uint8_t *background = picture.background;
    if (!PyArg_ParseTuple(arguments, "O!(ddd)Of(bbbb)(ii)O", &PyTuple_Type, &tuple, &eye[0],
                          &eye[1], &eye[2], &axes_array, &picture.focal_length, &background[0],
                          &background[1], &background[2], &background[3], &picture.width,
                          &picture.height, &image))
        return NULL;
    size_t count, axis_count = 3, pixel_count = (size_t)picture.width * (size_t)picture.height;
    const double *axes = ss_py_input(axes_array, "axes", NPY_FLOAT64, 3, &axis_count);
    uint8_t *rgba =
        image == Py_None ? NULL : ss_py_output(image, "image", NPY_UINT8, 4, &pixel_count);
    const ss_py_record listed = ss_py_open(tuple);
    ss_gl_layer *layers = read_layers(listed, &count);
    if (axes) memcpy(picture.viewpoint.axes, axes, sizeof picture.viewpoint.axes);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_render(&call.job, layers, count, &picture, rgba));
    PyMem_Free(layers);
    return ss_py_done(listed.kept);
}

static PyObject *reach(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple, *direction_array, *reach_array;
    double origin[3];
    if (!PyArg_ParseTuple(arguments, "O!(ddd)OO", &PyTuple_Type, &tuple, &origin[0], &origin[1],
                          &origin[2], &direction_array, &reach_array))
        return NULL;
    size_t count, rows = SS_GL_REACHES;
    const vec3s *directions = ss_py_input(direction_array, "directions", NPY_FLOAT32, 3, &rows);
    double *reaches = ss_py_output(reach_array, "reaches", NPY_FLOAT64, 1, &rows);
    const ss_py_record listed = ss_py_open(tuple);
    ss_gl_layer *layers = read_layers(listed, &count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_reach(&call.job, layers, count, origin, directions, reaches));
    PyMem_Free(layers);
    return ss_py_done(listed.kept);
}

PyMethodDef ss_py_render[] = {
    {"discs_new", discs_new, METH_NOARGS, NULL},
    {"discs_upload", discs_upload, METH_VARARGS, NULL},
    {"render", render, METH_VARARGS, NULL},
    {"reach", reach, METH_VARARGS, NULL},
    {0},
};
