// Discs that are ready to be drawn, and pictures of them. Discs on the device are a capsule, which
// nobody may draw while it is being filled.
#include "python/render.h"

#include "draw/reach.h"
#include "draw/splatting.h"
#include "gl/reach.h"

#include <string.h>

#define CLUSTERED "structsurfel.clustered"

static void delete_discs(void *discs) {
    ss_gl_discs_delete(discs);
}

static PyObject *discs_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return ss_py_capsule(SS_PY_DISCS, sizeof(ss_gl_discs), delete_discs, &(ss_py_held *){0});
}

static ss_disc_arrays read_discs(ss_py_record record) {
    ss_disc_arrays arrays = {.count = SS_ANY_ROWS};
    arrays.positions = ss_py_array(record, "positions", NPY_FLOAT32, 3, &arrays.count);
    arrays.normals = ss_py_array(record, "normals", NPY_FLOAT32, 3, &arrays.count);
    arrays.radii = ss_py_array(record, "radii", NPY_FLOAT32, 1, &arrays.count);
    arrays.colors = ss_py_array(record, "colors", NPY_UINT8, 3, &arrays.count);
    arrays.block = ss_py_optional_array(record, "block", NPY_INT32, 1, &arrays.count);
    arrays.generated = ss_py_array(record, "generated", NPY_BOOL, 1, &arrays.count);
    return arrays;
}

static PyObject *discs_upload(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *object;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &object)) return NULL;
    ss_gl_discs *discs = ss_py_state(capsule, SS_PY_DISCS);
    const ss_py_record record = ss_py_open(object);
    const ss_disc_arrays arrays = read_discs(record);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_discs_upload(&call.job, discs, &arrays));
    return ss_py_done(record.kept);
}

static PyObject *cluster_discs(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object;
    const char *kind;
    if (!PyArg_ParseTuple(arguments, "Os", &object, &kind)) return NULL;
    const char *const uses[] = {[SS_OF_MODEL] = "model",
                                [SS_OF_FRAME] = "frame",
                                [SS_KEPT] = "kept",
                                [SS_CLOSED] = "closed"};
    ss_disc_use use = SS_OF_MODEL;
    while (use != SS_PASSING && strcmp(kind, uses[use]) != 0)
        use++;
    ss_py_held *held;
    PyObject *capsule = ss_py_capsule(CLUSTERED, sizeof(ss_clustered), NULL, &held);
    if (!capsule) return NULL;
    const ss_py_record record = ss_py_open(object);
    held->kept = record.kept;
    const ss_disc_arrays arrays = read_discs(record);
    ss_py_call call;
    SS_PY_RUN(&call, ss_cluster_discs(&call.job, &held->arena, &arrays, use, held->state));
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

// A layer, which is drawn once for each of its fades, with the next matrices.
typedef struct {
    ss_layer first;
    size_t count;
    const float *fades;
} instances;

static void read_instances(ss_py_record record, const char *capsule, instances *out) {
    ss_layer *layer = &out->first;
    const ss_py_record soft = ss_py_field(record, "soft");
    layer->rest = ss_py_state(ss_py_field(record, "rest").object, capsule);
    if (!ss_py_is_none(soft))
        layer->soft = ss_py_state(ss_py_field(soft, "resident").object, capsule);
    layer->coarsening = layer->soft ? (float)ss_py_number(soft, "coarsening") : 1;
    size_t matrices = out->count = layer->range_count = SS_ANY_ROWS;
    out->fades = ss_py_array(record, "fades", NPY_FLOAT32, 4, &out->count);
    layer->ranges = ss_py_array(record, "runs", NPY_INT32, 2, &layer->range_count);
    layer->transforms = ss_py_array(record, "transforms", NPY_FLOAT64, 16, &matrices);
    if (!out->fades || !layer->transforms) out->count = 0;
    layer->block_count = out->count ? matrices / out->count : 0;
    layer->palette = ss_py_optional_array(record, "palette", NPY_UINT8, 3,
                                          &(size_t){layer->block_count + SS_BLOCK_PLACEMENTS});
    layer->turn = ss_py_array(record, "turn", NPY_FLOAT64, 9, &(size_t){1});
    const double *shift = ss_py_array(record, "shift", NPY_FLOAT64, 3, &(size_t){1});
    if (shift) memcpy(layer->shift, shift, sizeof layer->shift);
}

// The record keeps what the layers point to.
static ss_layer *read_layers(ss_arena *arena, ss_py_record listed, bool on_gpu, size_t *count) {
    size_t listed_count, total = 0;
    instances *all = ss_py_items(arena, listed, sizeof *all, &listed_count);
    for (size_t i = 0; i < listed_count; i++) {
        read_instances(ss_py_item(listed, i), on_gpu ? SS_PY_DISCS : CLUSTERED, &all[i]);
        total += all[i].count;
    }
    *count = 0;
    ss_layer *layers = PyErr_Occurred() ? NULL : ss_arena_alloc(arena, total, sizeof *layers);
    if (!layers && !PyErr_Occurred()) PyErr_NoMemory();
    for (size_t i = 0; layers && i < listed_count; i++) {
        for (size_t k = 0; k < all[i].count; k++) {
            ss_layer *layer = &layers[(*count)++];
            *layer = all[i].first;
            layer->transforms += k * layer->block_count;
            memcpy(layer->fade, all[i].fades + 4 * k, sizeof layer->fade);
        }
    }
    return layers;
}

ss_image ss_py_read_picture(ss_py_record record, bool needs_image, ss_picture *picture) {
    const double *eye = ss_py_array(record, "eye", NPY_FLOAT64, 3, &(size_t){1});
    const double *axes = ss_py_array(record, "axes", NPY_FLOAT64, 9, &(size_t){1});
    const uint8_t *background = ss_py_array(record, "background", NPY_UINT8, 4, &(size_t){1});
    *picture = (ss_picture){.width = (int)ss_least(ss_py_count(record, "width"), INT_MAX),
                            .height = (int)ss_least(ss_py_count(record, "height"), INT_MAX),
                            .focal_length = (float)ss_py_number(record, "focal_length")};
    ss_image image = {0};
    if (!eye || !axes || !background) return image;
    memcpy(picture->viewpoint.eye, eye, sizeof picture->viewpoint.eye);
    memcpy(picture->viewpoint.axes, axes, sizeof picture->viewpoint.axes);
    memcpy(picture->background, background, sizeof picture->background);
    size_t pixel_count = (size_t)picture->width * (size_t)picture->height;
    if (needs_image || !ss_py_is_none(ss_py_field(record, "image")))
        image.rgba = ss_py_output_array(record, "image", NPY_UINT8, 4, &pixel_count);
    if (!ss_py_is_none(ss_py_field(record, "nearness")))
        image.nearness = ss_py_output_array(record, "nearness", NPY_FLOAT32, 1, &pixel_count);
    return image;
}

static PyObject *render(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple, *object;
    int on_gpu, samples;
    if (!PyArg_ParseTuple(arguments, "OOpi", &tuple, &object, &on_gpu, &samples)) return NULL;
    SS_SCRATCH(scratch);
    size_t count;
    ss_picture picture;
    const ss_py_record listed = ss_py_open(tuple);
    const ss_layer *layers = read_layers(scratch, listed, on_gpu, &count);
    const ss_image image =
        ss_py_read_picture((ss_py_record){object, listed.kept}, !on_gpu, &picture);
    ss_py_call call;
    SS_PY_RUN(&call, on_gpu ? ss_gl_render(&call.job, layers, count, &picture, image.rgba)
                            : ss_splat_discs(&call.job, layers, count, &picture, samples, image));
    return ss_py_done(listed.kept);
}

static PyObject *reach(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple, *direction_array, *reach_array;
    double origin[3];
    int on_gpu;
    if (!PyArg_ParseTuple(arguments, "Op(ddd)OO", &tuple, &on_gpu, &origin[0], &origin[1],
                          &origin[2], &direction_array, &reach_array))
        return NULL;
    size_t count, rows = SS_REACHES;
    const vec3s *directions = ss_py_input(direction_array, "directions", NPY_FLOAT32, 3, &rows);
    double *reaches = ss_py_output(reach_array, "reaches", NPY_FLOAT64, 1, &rows);
    const ss_py_record listed = ss_py_open(tuple);
    SS_SCRATCH(scratch);
    const ss_layer *layers = read_layers(scratch, listed, on_gpu, &count);
    ss_py_call call;
    SS_PY_RUN(&call, (on_gpu ? ss_gl_reach : ss_reach)(&call.job, layers, count, origin, directions,
                                                       reaches));
    return ss_py_done(listed.kept);
}

PyMethodDef ss_py_render[] = {
    {"discs_new", discs_new, METH_NOARGS, NULL},
    {"discs_upload", discs_upload, METH_VARARGS, NULL},
    {"cluster_discs", cluster_discs, METH_VARARGS, NULL},
    {"render", render, METH_VARARGS, NULL},
    {"reach", reach, METH_VARARGS, NULL},
    {0},
};
