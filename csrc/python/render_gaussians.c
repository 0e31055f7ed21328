// Gaussians on the device, and pictures of them. They are a capsule, which nobody may draw while
// it is being filled.
#include "python/render.h"

#include "geometry/depth_order.h"
#include "gl/gaussian_render.h"

static void delete_gaussians(void *gaussians) {
    ss_gl_gaussians_delete(gaussians);
}

static PyObject *resident_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return ss_py_capsule(SS_PY_GAUSSIANS, sizeof(ss_gl_gaussians), delete_gaussians,
                         &(ss_py_held *){0});
}

static PyObject *resident_upload(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *object;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &object)) return NULL;
    ss_gl_gaussians *gaussians = ss_py_state(capsule, SS_PY_GAUSSIANS);
    const ss_py_record record = ss_py_open(object);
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
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_gaussians_upload(&call.job, gaussians, &arrays));
    return ss_py_done(record.kept);
}

static PyObject *render(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *picture_object;
    if (!PyArg_ParseTuple(arguments, "OO", &object, &picture_object)) return NULL;
    const ss_py_record record = ss_py_open(object), soft = ss_py_field(record, "soft");
    ss_gaussian_scene scene = {.placement_count = SS_ANY_ROWS};
    scene.rest = ss_py_state(ss_py_field(record, "rest").object, SS_PY_GAUSSIANS);
    if (!ss_py_is_none(soft)) scene.soft = ss_py_state(soft.object, SS_PY_GAUSSIANS);
    scene.first = ss_py_count(record, "first");
    scene.antialiased = ss_py_count(record, "antialiased");
    scene.by_rasteriser = ss_py_count(record, "by_rasteriser");
    scene.placements =
        ss_py_array(record, "placements", NPY_FLOAT32, sizeof *scene.placements / sizeof(float),
                    &scene.placement_count);
    ss_gl_picture picture;
    uint8_t *rgba = ss_py_read_picture((ss_py_record){picture_object, record.kept}, &picture);
    if (!rgba && !PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "Gaussians need an image");
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_render_gaussians(&call.job, &scene, &picture, rgba));
    return ss_py_done(record.kept);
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
    {"render_gaussians", render, METH_VARARGS, NULL},
    {"depth_order", depth_order, METH_VARARGS, NULL},
    {0},
};
