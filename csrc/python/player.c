// The animation line. A player is a capsule, which the caller lets one thread use at a time.
#include "python/binding.h"

#include "gl/play.h"
#include "python/render.h"
#include "python/skeleton.h"

static const char CAPSULE[] = "structsurfel.player";

static void close_player(PyObject *capsule) {
    ss_player *player = PyCapsule_GetPointer(capsule, CAPSULE);
    // Closing may wait for the OpenGL thread.
    PyThreadState *thread = PyEval_SaveThread();
    ss_player_close(player);
    PyEval_RestoreThread(thread);
    PyMem_Free(player);
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

static bool read_model(PyObject *arrays, ss_model *model) {
    PyObject *positions, *normals, *radii, *colors, *block, *centers, *feature_positions,
        *feature_block;
    PyObject *weight_blocks, *weights, *chords, *links, *neighbors, *cage_faces, *cage_corners,
        *cage_weights, *carrier;
    if (!PyArg_ParseTuple(arrays, "dOOOOOOOOOOOOOOiOOO", &model->spacing, &positions, &normals,
                          &radii, &colors, &block, &centers, &feature_positions, &feature_block,
                          &weight_blocks, &weights, &chords, &links, &neighbors, &cage_faces,
                          &model->cage_rounds, &cage_corners, &cage_weights, &carrier))
        return false;
    size_t *surfels = &model->surfel_count, *soft = &model->soft_count,
           *features = &model->feature_count;
    *surfels = *soft = *features = model->block_count = model->link_count = SS_ANY_ROWS;
    model->neighbor_count = model->cage_face_count = model->riding_count = SS_ANY_ROWS;
    model->positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, surfels);
    model->normals = ss_py_input(normals, "normals", NPY_FLOAT32, 3, surfels);
    model->radii = ss_py_input(radii, "radii", NPY_FLOAT32, 1, surfels);
    model->colors = ss_py_input(colors, "colors", NPY_UINT8, 3, surfels);
    model->block = ss_py_input(block, "block", NPY_INT32, 1, surfels);
    model->centers = ss_py_input(centers, "centers", NPY_FLOAT32, 3, &model->block_count);
    model->feature_positions =
        ss_py_input(feature_positions, "feature positions", NPY_FLOAT32, 3, features);
    model->feature_block = ss_py_input(feature_block, "feature block", NPY_INT32, 1, features);
    model->weight_blocks = ss_py_input(weight_blocks, "weight_blocks", NPY_INT32, SS_WEIGHTS, soft);
    model->weights = ss_py_input(weights, "weights", NPY_FLOAT32, SS_WEIGHTS, soft);
    model->chords = ss_py_input(chords, "chords", NPY_INT32, 4, soft);
    model->links = ss_py_input(links, "links", NPY_INT32, 3, &model->link_count);
    model->neighbors = ss_py_input(neighbors, "neighbors", NPY_INT32, 2, &model->neighbor_count);
    model->cage_faces =
        ss_py_input(cage_faces, "cage_faces", NPY_INT32, 4, &model->cage_face_count);
    model->cage_corners =
        ss_py_input(cage_corners, "cage_corners", NPY_INT32, 3, &model->riding_count);
    model->cage_weights =
        ss_py_input(cage_weights, "cage_weights", NPY_FLOAT32, 3, &model->riding_count);
    ss_py_read_carrier(carrier, &model->carrier);
    return !PyErr_Occurred();
}

static PyObject *player_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *arrays;
    int on_gpu;
    ss_model model = {0};
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &arrays, &on_gpu) ||
        !read_model(arrays, &model))
        return NULL;
    PyObject *capsule = ss_py_capsule(CAPSULE, sizeof(ss_player), close_player);
    if (!capsule) return NULL;
    ss_player *player = PyCapsule_GetPointer(capsule, CAPSULE);
    // The player keeps reading the arrays.
    PyCapsule_SetContext(capsule, Py_NewRef(arrays));
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_player_open(&call.job, &model, on_gpu ? ss_gl_backend : ss_cpu_backend,
                                         player)))
        Py_CLEAR(capsule);
    return capsule;
}

static int to_player(PyObject *capsule, void *player) {
    *(void **)player = PyCapsule_GetPointer(capsule, CAPSULE);
    return *(void **)player != NULL;
}

static PyObject *player_lay_out(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_player *player;
    PyObject *frame, *next;
    unsigned long long budget;
    if (!PyArg_ParseTuple(arguments, "O&OOK", to_player, &player, &frame, &next, &budget))
        return NULL;
    size_t blocks = player->plan.model.block_count;
    const ss_transform *transforms = ss_py_input(frame, "transforms", NPY_FLOAT64, 16, &blocks);
    const ss_transform *moved = ss_py_optional(next, "next_transforms", NPY_FLOAT64, 16, &blocks);
    if (PyErr_Occurred()) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_player_lay_out(&call.job, player, transforms, moved, (size_t)budget)))
        return NULL;
    return Py_BuildValue("nd", (Py_ssize_t)player->new_count, (double)player->coarsening);
}

static PyObject *player_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_player *player;
    int whole;
    PyObject *positions, *normals, *radii, *colors;
    if (!PyArg_ParseTuple(arguments, "O&pOOOO", to_player, &player, &whole, &positions, &normals,
                          &radii, &colors))
        return NULL;
    const ss_model *model = &player->plan.model;
    size_t rows = (whole ? model->surfel_count : model->soft_count) + player->new_count;
    ss_surfel_arrays out;
    out.positions = ss_py_output(positions, "positions", NPY_FLOAT32, 3, &rows);
    out.normals = ss_py_output(normals, "normals", NPY_FLOAT32, 3, &rows);
    out.radii = ss_py_output(radii, "radii", NPY_FLOAT32, 1, &rows);
    out.colors = ss_py_output(colors, "colors", NPY_UINT8, 3, &rows);
    if (PyErr_Occurred()) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call,
                   (whole ? ss_player_write_whole : ss_player_write)(&call.job, player, &out)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *player_write_discs(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_player *player;
    ss_gl_discs *discs;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_player, &player, ss_py_to_discs, &discs))
        return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gl_player_write(&call.job, player, discs))) return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ss_py_player[] = {
    {"player_open", player_open, METH_VARARGS, NULL},
    {"player_lay_out", player_lay_out, METH_VARARGS, NULL},
    {"player_write", player_write, METH_VARARGS, NULL},
    {"player_write_discs", player_write_discs, METH_VARARGS, NULL},
    {0},
};
