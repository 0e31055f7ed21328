// The assembling lines of point clouds and of Gaussians, and gaps between the labels on either.
#include "python/bake.h"

#include "cloud/bake.h"
#include "cloud/gaps.h"
#include "gaussians/bake.h"

typedef struct {
    ss_gaussian_input input; // a cloud has only its `points`
    ss_baked baked;
    ss_cloud_findings findings;
    ss_baked_field field;
} capture_bake;

void ss_py_read_points(ss_py_record request, ss_cloud_input *input) {
    const ss_py_record source = ss_py_field(request, "source");
    input->count = SS_ANY_ROWS;
    input->positions = ss_py_array(source, "positions", NPY_FLOAT32, 3, &input->count);
    input->normals =
        ss_py_optional_array(source, "_surface_normals", NPY_FLOAT32, 3, &input->count);
    input->to_scanner = ss_py_optional_array(source, "to_scanner", NPY_FLOAT32, 3, &input->count);
    input->colors = ss_py_optional_array(source, "colors", NPY_UINT8, 3, &input->count);
}

static void read_cloud(ss_arena *Py_UNUSED(arena), ss_py_record request, void *state) {
    ss_cloud_input *input = &((capture_bake *)state)->input.points;
    ss_py_read_points(request, input);
    input->apart_count = SS_ANY_ROWS;
    input->apart = ss_py_array(request, "apart", NPY_INT32, 2, &input->apart_count);
    input->ties = ss_py_optional_array(request, "ties", NPY_INT32, 2, &input->count);
    input->spacing = ss_py_number(request, "spacing");
    input->kept_count = ss_py_number(request, "count");
    input->links_all = ss_py_count(request, "with_weights");
    input->most_blocks = ss_py_count(request, "most_blocks");
    ss_py_read_map(request, "hardness", input->count, &input->hardness);
    ss_py_read_weighted_surface(request, &input->weighted);
}

static ss_status bake_cloud(ss_job *job, ss_arena *arena, void *state) {
    capture_bake *bake = state;
    return ss_bake_cloud(job, arena, &bake->input.points, &bake->baked, &bake->findings);
}

static PyObject *cloud_results(ss_arena *arena, void *state) {
    const capture_bake *bake = state;
    const ss_cloud_findings *found = &bake->findings;
    PyObject *findings =
        Py_BuildValue("{snsnsnsn}", "duplicates", (Py_ssize_t)found->duplicates, "crowded points",
                      (Py_ssize_t)found->crowded, "outliers", (Py_ssize_t)found->outliers,
                      "estimated normals", (Py_ssize_t)found->estimated_normals);
    return ss_py_baked(arena, &bake->baked, "findings", findings);
}

const ss_py_job_kind ss_py_bake_cloud = {"cloud", sizeof(capture_bake), read_cloud, bake_cloud,
                                         cloud_results};

static void read_gaussians(ss_arena *arena, ss_py_record request, void *state) {
    read_cloud(arena, request, state);
    ss_gaussian_input *input = &((capture_bake *)state)->input;
    const ss_py_record source = ss_py_field(request, "source");
    input->scales = ss_py_array(source, "scales", NPY_FLOAT32, 3, &input->points.count);
    input->rotations = ss_py_array(source, "rotations", NPY_FLOAT32, 4, &input->points.count);
    input->opacity = ss_py_array(source, "opacity", NPY_FLOAT32, 1, &input->points.count);
}

static ss_status bake_gaussians(ss_job *job, ss_arena *arena, void *state) {
    capture_bake *bake = state;
    return ss_bake_gaussians(job, arena, &bake->input, &bake->baked, &bake->field);
}

static PyObject *gaussian_results(ss_arena *arena, void *state) {
    const capture_bake *bake = state;
    const ss_baked_field *field = &bake->field;
    const size_t nodes = bake->baked.structure.soft_count + field->rim_count;
    PyObject *arrays =
        SS_PY_RESULTS(arena, {"rims", field->rims, NPY_INT32, field->rim_count, 0},
                      {"rim_blocks", field->rim_blocks, NPY_INT32, field->rim_count, SS_INFLUENCES},
                      {"levels", field->levels, NPY_FLOAT32, nodes, SS_INFLUENCES},
                      {"slopes", field->slopes, NPY_FLOAT32, nodes, (size_t)3 * SS_INFLUENCES});
    return ss_py_baked(arena, &bake->baked, "field", arrays);
}

const ss_py_job_kind ss_py_bake_gaussians = {"gaussians", sizeof(capture_bake), read_gaussians,
                                             bake_gaussians, gaussian_results};

typedef struct {
    ss_gaps_input input;
    int32_t *labels; // the request's, which are changed in place
} gap_growth;

static void read_gaps(ss_arena *Py_UNUSED(arena), ss_py_record request, void *state) {
    gap_growth *growth = state;
    ss_gaps_input *input = &growth->input;
    input->count = input->apart_count = SS_ANY_ROWS;
    input->width = ss_py_number(request, "width");
    input->positions = ss_py_array(request, "positions", NPY_FLOAT32, 3, &input->count);
    input->apart = ss_py_array(request, "apart", NPY_INT32, 2, &input->apart_count);
    growth->labels = ss_py_output_array(request, "labels", NPY_INT32, 1, &input->count);
}

static ss_status grow_gaps(ss_job *job, ss_arena *Py_UNUSED(arena), void *state) {
    const gap_growth *growth = state;
    return growth->input.width > 0 ? ss_cloud_gaps(job, &growth->input, growth->labels) : SS_OK;
}

static PyObject *no_results(ss_arena *Py_UNUSED(arena), void *Py_UNUSED(state)) {
    return PyDict_New();
}

const ss_py_job_kind ss_py_grow_gaps = {"gaps", sizeof(gap_growth), read_gaps, grow_gaps,
                                        no_results};
