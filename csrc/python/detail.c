// Levels of detail.
#include "python/binding.h"

#include "detail/boxes.h"
#include "detail/level.h"

enum { MOST_LEVELS = 24, MOST_POOR_LEVELS = 3 };

// ss_coarsen only reads the level that it is given.
static void *rows_of(PyObject *array, const char *name, int type, size_t columns, size_t *rows) {
    return (void *)ss_py_input(array, name, type, columns, rows);
}

static bool read_level(PyObject *arrays, ss_level *level) {
    PyObject *positions, *normals, *radii, *colors, *block, *weight_blocks, *weights, *links,
        *cage_corners, *cage_weights;
    if (!PyArg_ParseTuple(arrays, "dOOOOOOOOOO", &level->spacing, &positions, &normals, &radii,
                          &colors, &block, &weight_blocks, &weights, &links, &cage_corners,
                          &cage_weights))
        return false;
    size_t *count = &level->count, *soft = &level->soft_count, *riding = &level->riding_count;
    *count = *soft = *riding = level->link_count = SS_ANY_ROWS;
    level->positions = rows_of(positions, "positions", NPY_FLOAT32, 3, count);
    level->normals = rows_of(normals, "normals", NPY_FLOAT32, 3, count);
    level->radii = rows_of(radii, "radii", NPY_FLOAT32, 1, count);
    level->colors = rows_of(colors, "colors", NPY_UINT8, 3, count);
    level->block = rows_of(block, "block", NPY_INT32, 1, count);
    level->weight_blocks = rows_of(weight_blocks, "weight_blocks", NPY_INT32, SS_INFLUENCES, soft);
    level->weights = rows_of(weights, "weights", NPY_FLOAT32, SS_INFLUENCES, soft);
    level->links = rows_of(links, "links", NPY_INT32, 3, &level->link_count);
    level->cage_corners = rows_of(cage_corners, "cage_corners", NPY_INT32, 3, riding);
    level->cage_weights = rows_of(cage_weights, "cage_weights", NPY_FLOAT32, 3, riding);
    return !PyErr_Occurred();
}

static PyObject *adopt_level(ss_arena *arena, const ss_level *level) {
    const size_t count = level->count, soft = level->soft_count, riding = level->riding_count;
    return Py_BuildValue(
        "{s:{s:N,s:N,s:N,s:N,s:N},s:{s:N,s:N,s:N,s:N,s:N,s:N}}", "surfels", "positions",
        ss_py_adopt(arena, level->positions, NPY_FLOAT32, count, 3), "normals",
        ss_py_adopt(arena, level->normals, NPY_FLOAT32, count, 3), "radii",
        ss_py_adopt(arena, level->radii, NPY_FLOAT32, count, 0), "colors",
        ss_py_adopt(arena, level->colors, NPY_UINT8, count, 3), "block",
        ss_py_adopt(arena, level->block, NPY_INT32, count, 0), "rig", "weight_blocks",
        ss_py_adopt(arena, level->weight_blocks, NPY_INT32, soft, SS_INFLUENCES), "weights",
        ss_py_adopt(arena, level->weights, NPY_FLOAT32, soft, SS_INFLUENCES), "chords",
        ss_py_adopt(arena, level->chords, NPY_INT32, soft, 4), "links",
        ss_py_adopt(arena, level->links, NPY_INT32, level->link_count, 3), "cage_corners",
        ss_py_adopt(arena, level->cage_corners, NPY_INT32, riding, 3), "cage_weights",
        ss_py_adopt(arena, level->cage_weights, NPY_FLOAT32, riding, 3));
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
    PyObject *arrays;
    unsigned fewest;
    ss_level levels[MOST_LEVELS] = {0};
    if (!PyArg_ParseTuple(arguments, "O!I", &PyTuple_Type, &arrays, &fewest) ||
        !read_level(arrays, levels))
        return NULL;
    ss_arena arena = {0};
    int count;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    PyObject *list = ss_py_end(&call, coarsen_all(&call.job, &arena, levels, fewest, &count))
                         ? PyList_New(count - 1)
                         : NULL;
    for (int i = 1; list && i < count; i++) {
        PyObject *level = adopt_level(&arena, &levels[i]);
        if (!level || PyList_SetItem(list, i - 1, level) < 0) Py_CLEAR(list);
    }
    ss_arena_free(&arena);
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
    if (PyErr_Occurred()) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_box_discs(&call.job, positions, radii, discs, starts, count, boxes)))
        return NULL;
    Py_RETURN_NONE;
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

PyMethodDef ss_py_detail[] = {
    {"coarser_levels", coarser_levels, METH_VARARGS, NULL},
    {"box_discs", box_discs, METH_VARARGS, NULL},
    {"box_depths", box_depths, METH_VARARGS, NULL},
    {0},
};
