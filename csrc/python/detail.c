// Levels of detail.
#include "python/model.h"

#include "detail/crowd.h"
#include "detail/level.h"

enum { MOST_LEVELS = 24, MOST_POOR_LEVELS = 3 };

// ss_coarsen only reads the level that it is given.
static ss_level level_of(const ss_model *model) {
    return (ss_level){.spacing = model->spacing,
                      .count = model->surfel_count,
                      .soft_count = model->soft_count,
                      .riding_count = model->riding_count,
                      .link_count = model->link_count,
                      .positions = (void *)model->positions,
                      .normals = (void *)model->normals,
                      .radii = (void *)model->radii,
                      .colors = (void *)model->colors,
                      .block = (void *)model->block,
                      .weight_blocks = (void *)model->weight_blocks,
                      .weights = (void *)model->weights,
                      .links = (void *)model->links,
                      .cage_corners = (void *)model->cage_corners,
                      .cage_weights = (void *)model->cage_weights};
}

static PyObject *adopt_level(ss_arena *arena, const ss_level *level) {
    const size_t count = level->count, soft = level->soft_count, riding = level->riding_count;
    PyObject *surfels = SS_PY_RESULTS(arena, {"positions", level->positions, NPY_FLOAT32, count, 3},
                                      {"normals", level->normals, NPY_FLOAT32, count, 3},
                                      {"radii", level->radii, NPY_FLOAT32, count, 0},
                                      {"colors", level->colors, NPY_UINT8, count, 3},
                                      {"block", level->block, NPY_INT32, count, 0});
    PyObject *blend =
        SS_PY_RESULTS(arena, {"blocks", level->weight_blocks, NPY_INT32, soft, SS_INFLUENCES},
                      {"weights", level->weights, NPY_FLOAT32, soft, SS_INFLUENCES});
    PyObject *links =
        SS_PY_RESULTS(arena, {"triangles", level->links, NPY_INT32, level->link_count, 3},
                      {"chords", level->chords, NPY_INT32, soft, 4});
    PyObject *cage = SS_PY_RESULTS(arena, {"corners", level->cage_corners, NPY_INT32, riding, 3},
                                   {"weights", level->cage_weights, NPY_FLOAT32, riding, 3});
    PyObject *finer = SS_PY_RESULTS(arena, {"centrals", level->centrals, NPY_INT32, soft, 0});
    return Py_BuildValue("{sNsNsNsNsN}", "surfels", surfels, "blend", blend, "links", links, "cage",
                         cage, "finer", finer);
}

// Goes on to `fewest` surfels, or until levels hardly save any: every block keeps a few. One poor
// level is no sign of that, since the fibres of a tangle merge only once they share cells.
static ss_status coarsen_all(ss_job *job, ss_arena *arena, ss_level *levels, size_t fewest,
                             int *count) {
    *count = 1;
    for (int next = 1; next < MOST_LEVELS && next < *count + MOST_POOR_LEVELS; next++) {
        const ss_level *fine = &levels[next - 1];
        if (fine->count <= fewest) break;
        SS_TRY(ss_coarsen(job, arena, fine, &levels[next]));
        if (levels[next].count < fine->count - fine->count / 8) *count = next + 1;
    }
    return SS_OK;
}

static PyObject *coarser_levels(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object;
    unsigned fewest;
    if (!PyArg_ParseTuple(arguments, "OI", &object, &fewest)) return NULL;
    const ss_py_record record = ss_py_open(object);
    ss_gaussian_model model;
    (void)ss_py_read_model(record, &model);
    ss_level levels[MOST_LEVELS] = {level_of(&model.discs)};
    SS_SCRATCH(arena);
    int count = 0;
    ss_py_call call;
    SS_PY_RUN(&call, coarsen_all(&call.job, arena, levels, fewest, &count));
    Py_XDECREF(record.kept);
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New(count - 1);
    for (int i = 1; list && i < count; i++) {
        PyObject *level = adopt_level(arena, &levels[i]);
        if (!level || PyList_SetItem(list, i - 1, level) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *box_discs(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *position_array, *radius_array, *start_array, *box_array;
    if (!PyArg_ParseTuple(arguments, "OOOO", &position_array, &radius_array, &start_array,
                          &box_array))
        return NULL;
    size_t discs = SS_ANY_ROWS, count = SS_ANY_ROWS;
    const vec3s *positions = ss_py_input(position_array, "positions", NPY_FLOAT32, 3, &discs);
    const float *radii = ss_py_input(radius_array, "radii", NPY_FLOAT32, 1, &discs);
    ss_box *boxes = ss_py_output(box_array, "boxes", NPY_FLOAT32, 6, &count);
    const uint32_t *starts = ss_py_input(start_array, "starts", NPY_INT32, 1, &(size_t){count + 1});
    ss_py_call call;
    SS_PY_RUN(&call, ss_box_discs(&call.job, positions, radii, discs, starts, count, boxes));
    return ss_py_done(NULL);
}

static PyObject *box_depths(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *box_array, *block_array, *plane_array, *depth_array;
    if (!PyArg_ParseTuple(arguments, "OOOO", &box_array, &block_array, &plane_array, &depth_array))
        return NULL;
    size_t count = SS_ANY_ROWS, blocks = SS_ANY_ROWS;
    const ss_box *boxes = ss_py_input(box_array, "boxes", NPY_FLOAT32, 6, &count);
    const uint32_t *block = ss_py_input(block_array, "block", NPY_INT32, 1, &count);
    const ss_frustum *frustums = ss_py_input(plane_array, "planes", NPY_FLOAT64, 20, &blocks);
    ss_depths *depths = ss_py_output(depth_array, "depths", NPY_FLOAT64, 2, &count);
    ss_job job = {0};
    if (PyErr_Occurred() ||
        !ss_py_check(&job, ss_box_depths(&job, boxes, block, count, frustums, blocks, depths)))
        return NULL;
    Py_RETURN_NONE;
}

static ss_crowd read_crowd(PyObject *transforms, PyObject *boxes) {
    ss_crowd crowd = {.member_count = SS_ANY_ROWS, .block_count = SS_ANY_ROWS};
    crowd.boxes = ss_py_input(boxes, "boxes", NPY_FLOAT32, 6, &crowd.block_count);
    if (!PyErr_Occurred() && crowd.block_count == 0)
        PyErr_SetString(PyExc_ValueError, "a crowd needs a block");
    crowd.transforms = ss_py_input(transforms, "transforms", NPY_FLOAT64, 16 * crowd.block_count,
                                   &crowd.member_count);
    return crowd;
}

static PyObject *bound_members(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *transforms, *boxes, *lens_array, *bounds_array;
    if (!PyArg_ParseTuple(arguments, "OOOO", &transforms, &boxes, &lens_array, &bounds_array))
        return NULL;
    ss_crowd crowd = read_crowd(transforms, boxes);
    const void *lens = ss_py_input(lens_array, "lens", NPY_FLOAT64, 4, &(size_t){3});
    ss_member_bounds *bounds =
        ss_py_output(bounds_array, "bounds", NPY_FLOAT64, 7, &crowd.member_count);
    ss_py_call call;
    SS_PY_RUN(&call, (ss_bound_members(&crowd, lens, bounds), SS_OK));
    return ss_py_done(NULL);
}

static PyObject *match_poses(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *transforms, *boxes, *members, *limits, *known, *matches, *placements;
    unsigned root, count;
    if (!PyArg_ParseTuple(arguments, "OOIOOOIOO", &transforms, &boxes, &root, &members, &limits,
                          &known, &count, &matches, &placements))
        return NULL;
    const ss_crowd crowd = read_crowd(transforms, boxes);
    ss_pose_table table = {.count = count, .capacity = SS_ANY_ROWS};
    table.boxes =
        ss_py_output(known, "known", NPY_FLOAT32, 12 * crowd.block_count, &table.capacity);
    ss_pose_requests requests = {.count = SS_ANY_ROWS};
    requests.members = ss_py_input(members, "members", NPY_INT32, 1, &requests.count);
    requests.limits = ss_py_input(limits, "limits", NPY_FLOAT64, 1, &requests.count);
    requests.matches = ss_py_output(matches, "matches", NPY_INT32, 1, &requests.count);
    requests.placements = ss_py_output(placements, "placements", NPY_FLOAT64, 16, &requests.count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_match_poses(&call.job, &crowd, root, &requests, &table));
    return ss_py_done(NULL);
}

PyMethodDef ss_py_detail[] = {
    {"bound_members", bound_members, METH_VARARGS, NULL},
    {"match_poses", match_poses, METH_VARARGS, NULL},
    {"coarser_levels", coarser_levels, METH_VARARGS, NULL},
    {"box_discs", box_discs, METH_VARARGS, NULL},
    {"box_depths", box_depths, METH_VARARGS, NULL},
    {0},
};
