// The assembling line of point clouds, and gaps between the labels on them.
#include "python/lines.h"

#include "cloud/bake.h"
#include "cloud/gaps.h"
#include "python/skeleton.h"

bool ss_py_read_cloud(PyObject *request, ss_cloud_input *input) {
    PyObject *positions, *normals, *colors, *hardness, *softness, *apart, *weighted;
    unsigned most_blocks;
    if (!PyArg_Parse(request, "(OOOOOOddIO)", &positions, &normals, &colors, &hardness, &softness,
                     &apart, &input->spacing, &input->kept_count, &most_blocks, &weighted))
        return false;
    input->most_blocks = most_blocks;
    input->count = input->apart_count = SS_ANY_ROWS;
    input->positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, &input->count);
    input->normals = ss_py_optional(normals, "normals", NPY_FLOAT32, 3, &input->count);
    input->colors = ss_py_optional(colors, "colors", NPY_UINT8, 3, &input->count);
    input->apart = ss_py_input(apart, "apart", NPY_INT32, 2, &input->apart_count);
    ss_py_read_map(hardness, "hardness", input->count, &input->hardness);
    ss_py_read_map(softness, "softness", input->count, &input->softness);
    ss_py_read_weighted_surface(weighted, &input->weighted);
    return !PyErr_Occurred();
}

typedef struct {
    ss_cloud_input input;
    ss_baked baked;
    ss_cloud_findings findings;
} cloud_bake;

static bool read_input(ss_arena *Py_UNUSED(arena), PyObject *request, void *state) {
    return ss_py_read_cloud(request, &((cloud_bake *)state)->input);
}

static ss_status bake_cloud(ss_job *job, ss_arena *arena, void *state) {
    cloud_bake *bake = state;
    return ss_bake_cloud(job, arena, &bake->input, &bake->baked, &bake->findings);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const cloud_bake *bake = state;
    const ss_cloud_findings *found = &bake->findings;
    PyObject *results = ss_py_baked(arena, &bake->baked);
    if (!results) return NULL;
    PyObject *counts =
        Py_BuildValue("{snsnsnsn}", "duplicates", (Py_ssize_t)found->duplicates, "crowded points",
                      (Py_ssize_t)found->crowded, "outliers", (Py_ssize_t)found->outliers,
                      "estimated normals", (Py_ssize_t)found->estimated_normals);
    if (!counts || PyDict_SetItemString(results, "findings", counts) < 0) Py_CLEAR(results);
    Py_XDECREF(counts);
    return results;
}

const ss_py_line ss_py_cloud_line = {"cloud", sizeof(cloud_bake), read_input, bake_cloud,
                                     results_of};

typedef struct {
    ss_gaps_input input;
    int32_t *labels; // the request's, which are changed in place
} gap_growth;

static bool read_gaps(ss_arena *Py_UNUSED(arena), PyObject *request, void *state) {
    gap_growth *growth = state;
    ss_gaps_input *input = &growth->input;
    PyObject *positions, *labels, *apart;
    if (!PyArg_Parse(request, "(OOdO)", &positions, &labels, &input->width, &apart)) return false;
    input->count = input->apart_count = SS_ANY_ROWS;
    input->positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, &input->count);
    input->apart = ss_py_input(apart, "apart", NPY_INT32, 2, &input->apart_count);
    growth->labels = ss_py_output(labels, "labels", NPY_INT32, 1, &input->count);
    return !PyErr_Occurred();
}

static ss_status grow_gaps(ss_job *job, ss_arena *Py_UNUSED(arena), void *state) {
    const gap_growth *growth = state;
    return ss_cloud_gaps(job, &growth->input, growth->labels);
}

static PyObject *no_results(ss_arena *Py_UNUSED(arena), void *Py_UNUSED(state)) {
    return PyDict_New();
}

const ss_py_line ss_py_gaps_line = {"gaps", sizeof(gap_growth), read_gaps, grow_gaps, no_results};
