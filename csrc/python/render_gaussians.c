// Gaussians that are ready to be drawn, and pictures of them. Those on the device are a capsule,
// which nobody may draw while it is being filled.
#include "python/render.h"

#include "draw/compositing.h"
#include "geometry/depth_order.h"
#include "gl/gaussian_render.h"

#define HELD "structsurfel.held_gaussians"

static void delete_gaussians(void *gaussians) {
    ss_gl_gaussians_delete(gaussians);
}

static PyObject *resident_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return ss_py_capsule(SS_PY_GAUSSIANS, sizeof(ss_gl_gaussians), delete_gaussians,
                         &(ss_py_held *){0});
}

static ss_gaussian_arrays read_gaussians(ss_py_record record) {
    ss_gaussian_arrays arrays = {.count = SS_ANY_ROWS, .terms = ss_py_count(record, "terms")};
    arrays.positions = ss_py_array(record, "positions", NPY_FLOAT32, 3, &arrays.count);
    arrays.scales = ss_py_array(record, "scales", NPY_FLOAT32, 3, &arrays.count);
    arrays.rotations = ss_py_array(record, "rotations", NPY_FLOAT32, 4, &arrays.count);
    arrays.opacity = ss_py_array(record, "opacity", NPY_FLOAT32, 1, &arrays.count);
    arrays.block = ss_py_array(record, "block", NPY_INT32, 1, &arrays.count);
    arrays.generated = ss_py_array(record, "generated", NPY_BOOL, 1, &arrays.count);
    arrays.source = ss_py_optional_array(record, "source", NPY_INT32, 1, &arrays.count);
    if (arrays.source)
        arrays.turns = ss_py_array(record, "looks", NPY_FLOAT32, 4, &arrays.count);
    else
        arrays.harmonics =
            ss_py_array(record, "looks", NPY_FLOAT32, 3 * arrays.terms, &arrays.count);
    return arrays;
}

static PyObject *resident_upload(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *object;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &object)) return NULL;
    ss_gl_gaussians *gaussians = ss_py_state(capsule, SS_PY_GAUSSIANS);
    const ss_py_record record = ss_py_open(object);
    const ss_gaussian_arrays arrays = read_gaussians(record);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_gaussians_upload(&call.job, gaussians, &arrays));
    return ss_py_done(record.kept);
}

static PyObject *hold_gaussians(PyObject *Py_UNUSED(module), PyObject *object) {
    ss_py_held *held;
    PyObject *capsule = ss_py_capsule(HELD, sizeof(ss_held_gaussians), NULL, &held);
    if (!capsule) return NULL;
    const ss_py_record record = ss_py_open(object);
    ss_held_gaussians *own = held->state;
    held->kept = record.kept;
    own->arrays = read_gaussians(record);
    ss_py_call call;
    SS_PY_RUN(&call, ss_survey_gaussians(&call.job, &own->arrays, &own->base));
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

static ss_gaussian_layer read_layer(ss_py_record record, const char *capsule) {
    const ss_py_record soft = ss_py_field(record, "soft");
    ss_gaussian_layer layer = {.placement_count = SS_ANY_ROWS};
    layer.rest = ss_py_state(ss_py_field(record, "rest").object, capsule);
    if (!ss_py_is_none(soft)) layer.soft = ss_py_state(soft.object, capsule);
    layer.first = ss_py_count(record, "first");
    layer.antialiased = ss_py_count(record, "antialiased");
    layer.placements =
        ss_py_array(record, "placements", NPY_FLOAT32, sizeof *layer.placements / sizeof(float),
                    &layer.placement_count);
    return layer;
}

static PyObject *render(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple, *object;
    int on_gpu;
    if (!PyArg_ParseTuple(arguments, "OOp", &tuple, &object, &on_gpu)) return NULL;
    SS_SCRATCH(scratch);
    size_t count;
    const ss_py_record listed = ss_py_open(tuple);
    ss_gaussian_layer *layers = ss_py_items(scratch, listed, sizeof *layers, &count);
    for (size_t i = 0; i < count; i++)
        layers[i] = read_layer(ss_py_item(listed, i), on_gpu ? SS_PY_GAUSSIANS : HELD);
    ss_picture picture;
    const ss_image image = ss_py_read_picture((ss_py_record){object, listed.kept}, true, &picture);
    ss_py_call call;
    SS_PY_RUN(&call, on_gpu ? ss_gl_render_gaussians(&call.job, layers, count, &picture, image.rgba)
                            : ss_composite_gaussians(&call.job, layers, count, &picture, image));
    return ss_py_done(listed.kept);
}

static ss_depth_part read_part(ss_py_record record) {
    ss_depth_part part = {SS_ANY_ROWS, ss_py_count(record, "first_number"),
                          .plane_count = SS_ANY_ROWS};
    part.positions = ss_py_array(record, "positions", NPY_FLOAT32, 3, &part.count);
    part.block = ss_py_array(record, "block", NPY_INT32, 1, &part.count);
    part.planes = ss_py_array(record, "planes", NPY_FLOAT32, 4, &part.plane_count);
    return part;
}

static PyObject *depth_order(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple, *order_array;
    if (!PyArg_ParseTuple(arguments, "OO", &tuple, &order_array)) return NULL;
    SS_SCRATCH(scratch);
    size_t part_count, count = 0;
    const ss_py_record listed = ss_py_open(tuple);
    ss_depth_part *parts = ss_py_items(scratch, listed, sizeof *parts, &part_count);
    for (size_t i = 0; i < part_count; i++) {
        parts[i] = read_part(ss_py_item(listed, i));
        count += parts[i].count;
    }
    float *order = ss_py_output(order_array, "order", NPY_FLOAT32, 1, &count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_depth_order(&call.job, parts, part_count, order, &count));
    Py_XDECREF(listed.kept);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(count);
}

PyMethodDef ss_py_render_gaussians[] = {
    {"resident_gaussians_new", resident_new, METH_NOARGS, NULL},
    {"resident_gaussians_upload", resident_upload, METH_VARARGS, NULL},
    {"hold_gaussians", hold_gaussians, METH_O, NULL},
    {"render_gaussians", render, METH_VARARGS, NULL},
    {"depth_order", depth_order, METH_VARARGS, NULL},
    {0},
};
