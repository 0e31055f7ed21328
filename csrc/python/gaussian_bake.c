// The assembling line of Gaussian splats.
#include "python/lines.h"

#include "gaussians/bake.h"

typedef struct {
    ss_gaussian_input input;
    ss_baked baked;
    ss_baked_field fields;
} gaussian_bake;

static bool read_input(ss_arena *Py_UNUSED(arena), PyObject *request, void *state) {
    ss_gaussian_input *input = &((gaussian_bake *)state)->input;
    PyObject *points, *scales, *rotations, *opacity;
    if (!PyArg_ParseTuple(request, "OOOO", &points, &scales, &rotations, &opacity) ||
        !ss_py_read_cloud(points, &input->points))
        return false;
    size_t *count = &input->points.count;
    input->scales = ss_py_input(scales, "scales", NPY_FLOAT32, 3, count);
    input->rotations = ss_py_input(rotations, "rotations", NPY_FLOAT32, 4, count);
    input->opacity = ss_py_input(opacity, "opacity", NPY_FLOAT32, 1, count);
    return !PyErr_Occurred();
}

static ss_status bake_gaussians(ss_job *job, ss_arena *arena, void *state) {
    gaussian_bake *bake = state;
    return ss_bake_gaussians(job, arena, &bake->input, &bake->baked, &bake->fields);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const gaussian_bake *bake = state;
    const ss_baked_field *fields = &bake->fields;
    const size_t nodes = bake->baked.structure.soft_count + fields->rim_count;
    const ss_py_result arrays[] = {
        {"rims", fields->rims, NPY_INT32, fields->rim_count, 0},
        {"rim_blocks", fields->rim_blocks, NPY_INT32, fields->rim_count, SS_FIELD_BLOCKS},
        {"levels", fields->levels, NPY_FLOAT32, nodes, SS_FIELD_BLOCKS},
        {"slopes", fields->slopes, NPY_FLOAT32, nodes, (size_t)3 * SS_FIELD_BLOCKS},
    };
    return ss_py_add_results(ss_py_baked(arena, &bake->baked), arena, arrays,
                             sizeof arrays / sizeof *arrays);
}

const ss_py_line ss_py_gaussian_line = {"gaussians", sizeof(gaussian_bake), read_input,
                                        bake_gaussians, results_of};
