// Gaussians on the device, and pictures of them. They are a capsule, which nobody may draw while
// it is being filled.
#include "python/render.h"

#include "geometry/depth_order.h"
#include "gl/gaussian_render.h"

static const char CAPSULE[] = "structsurfel.gaussians";

int ss_py_to_gaussians(PyObject *capsule, void *gaussians) {
    *(void **)gaussians = PyCapsule_GetPointer(capsule, CAPSULE);
    return *(void **)gaussians != NULL;
}

static void delete_gaussians(PyObject *capsule) {
    ss_gl_gaussians *gaussians = PyCapsule_GetPointer(capsule, CAPSULE);
    // Deleting may wait for the OpenGL thread.
    PyThreadState *thread = PyEval_SaveThread();
    ss_gl_gaussians_delete(gaussians);
    PyEval_RestoreThread(thread);
    PyMem_Free(gaussians);
}

static PyObject *resident_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return ss_py_capsule(CAPSULE, sizeof(ss_gl_gaussians), delete_gaussians);
}

static PyObject *resident_upload(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_gl_gaussians *gaussians;
    PyObject *positions, *scales, *rotations, *opacity, *block, *generated, *looks, *source;
    Py_ssize_t terms;
    if (!PyArg_ParseTuple(arguments, "O&OOOOOOOnO", ss_py_to_gaussians, &gaussians, &positions,
                          &scales, &rotations, &opacity, &block, &generated, &looks, &terms,
                          &source))
        return NULL;
    ss_gaussian_arrays arrays = {.count = SS_ANY_ROWS, .terms = (size_t)terms};
    arrays.positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, &arrays.count);
    arrays.scales = ss_py_input(scales, "scales", NPY_FLOAT32, 3, &arrays.count);
    arrays.rotations = ss_py_input(rotations, "rotations", NPY_FLOAT32, 4, &arrays.count);
    arrays.opacity = ss_py_input(opacity, "opacity", NPY_FLOAT32, 1, &arrays.count);
    arrays.block = ss_py_input(block, "block", NPY_INT32, 1, &arrays.count);
    arrays.generated = ss_py_input(generated, "generated", NPY_BOOL, 1, &arrays.count);
    arrays.source = ss_py_optional(source, "source", NPY_INT32, 1, &arrays.count);
    if (arrays.source)
        arrays.turns = ss_py_input(looks, "turns", NPY_FLOAT32, 4, &arrays.count);
    else
        arrays.harmonics =
            ss_py_input(looks, "harmonics", NPY_FLOAT32, 3 * arrays.terms, &arrays.count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_gaussians_upload(&call.job, gaussians, &arrays));
    return ss_py_done(NULL);
}

static PyObject *render(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *soft, *placements, *image;
    Py_ssize_t first;
    int by_rasteriser;
    ss_gaussian_scene scene = {.placement_count = SS_ANY_ROWS};
    ss_gl_picture picture = {0};
    uint8_t *background = picture.background;
    if (!PyArg_ParseTuple(arguments, "O&nOOf(bbbb)(ii)Op", ss_py_to_gaussians, &scene.rest, &first,
                          &soft, &placements, &picture.focal_length, &background[0], &background[1],
                          &background[2], &background[3], &picture.width, &picture.height, &image,
                          &by_rasteriser) ||
        (soft != Py_None && !ss_py_to_gaussians(soft, (void *)&scene.soft)))
        return NULL;
    size_t pixel_count = (size_t)picture.width * (size_t)picture.height;
    scene.first = (size_t)first;
    scene.by_rasteriser = by_rasteriser;
    scene.placements =
        ss_py_input(placements, "placements", NPY_FLOAT32, sizeof *scene.placements / sizeof(float),
                    &scene.placement_count);
    uint8_t *rgba = ss_py_output(image, "image", NPY_UINT8, 4, &pixel_count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_render_gaussians(&call.job, &scene, &picture, rgba));
    return ss_py_done(NULL);
}

static bool read_part(PyObject *fields, ss_depth_part *part) {
    PyObject *positions, *block, *planes;
    Py_ssize_t first_number;
    if (!PyArg_ParseTuple(fields, "OOOn", &positions, &block, &planes, &first_number)) return false;
    *part = (ss_depth_part){SS_ANY_ROWS, (size_t)first_number, .plane_count = SS_ANY_ROWS};
    part->positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, &part->count);
    part->block = ss_py_input(block, "block", NPY_INT32, 1, &part->count);
    part->planes = ss_py_input(planes, "planes", NPY_FLOAT32, 4, &part->plane_count);
    return !PyErr_Occurred();
}

static PyObject *depth_order(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple, *order_array;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &tuple, &order_array)) return NULL;
    const size_t part_count = (size_t)PyTuple_Size(tuple);
    ss_depth_part *parts = PyMem_Calloc(part_count + 1, sizeof *parts);
    if (!parts) return PyErr_NoMemory();
    size_t count = 0;
    for (size_t i = 0;
         i < part_count && read_part(PyTuple_GetItem(tuple, (Py_ssize_t)i), &parts[i]); i++)
        count += parts[i].count;
    float *order = ss_py_output(order_array, "order", NPY_FLOAT32, 1, &count);
    if (order) {
        ss_py_call call;
        ss_py_begin(&call, NULL);
        (void)ss_py_end(&call, ss_depth_order(&call.job, parts, part_count, order, &count));
    }
    PyMem_Free(parts);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(count);
}

PyMethodDef ss_py_render_gaussians[] = {
    {"resident_gaussians_new", resident_new, METH_NOARGS, NULL},
    {"resident_gaussians_upload", resident_upload, METH_VARARGS, NULL},
    {"render_gaussians", render, METH_VARARGS, NULL},
    {"depth_order", depth_order, METH_VARARGS, NULL},
    {0},
};
