// Posing Gaussians. A player is a capsule, which the caller lets one thread use at a time.
#include "python/render.h"

#include "gaussians/harmonics.h"
#include "gl/gaussian_play.h"

static const char CAPSULE[] = "structsurfel.gaussian_player";

static void close_player(PyObject *capsule) {
    ss_gaussian_player *player = PyCapsule_GetPointer(capsule, CAPSULE);
    // Closing may wait for the OpenGL thread.
    PyThreadState *thread = PyEval_SaveThread();
    ss_gaussian_player_close(player);
    PyEval_RestoreThread(thread);
    PyMem_Free(player);
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

static bool read_model(PyObject *arrays, ss_gaussian_model *model) {
    PyObject *positions, *normals, *radii, *colors, *block, *scales, *rotations, *opacity, *centers;
    PyObject *neighbors, *weight_blocks, *rims, *rim_blocks, *levels, *slopes;
    ss_model *discs = &model->discs;
    if (!PyArg_ParseTuple(arrays, "dOOOOOOOOOOOOOOO", &discs->spacing, &positions, &normals, &radii,
                          &colors, &block, &scales, &rotations, &opacity, &centers, &neighbors,
                          &weight_blocks, &rims, &rim_blocks, &levels, &slopes))
        return false;
    size_t *count = &discs->surfel_count;
    *count = discs->soft_count = discs->block_count = discs->neighbor_count = model->rim_count =
        SS_ANY_ROWS;
    discs->positions = ss_py_input(positions, "positions", NPY_FLOAT32, 3, count);
    discs->normals = ss_py_input(normals, "normals", NPY_FLOAT32, 3, count);
    discs->radii = ss_py_input(radii, "radii", NPY_FLOAT32, 1, count);
    discs->colors = ss_py_input(colors, "colors", NPY_UINT8, 3, count);
    discs->block = ss_py_input(block, "block", NPY_INT32, 1, count);
    model->scales = ss_py_input(scales, "scales", NPY_FLOAT32, 3, count);
    model->rotations = ss_py_input(rotations, "rotations", NPY_FLOAT32, 4, count);
    model->opacity = ss_py_input(opacity, "opacity", NPY_FLOAT32, 1, count);
    discs->centers = ss_py_input(centers, "centers", NPY_FLOAT32, 3, &discs->block_count);
    discs->neighbors = ss_py_input(neighbors, "neighbors", NPY_INT32, 2, &discs->neighbor_count);
    discs->weight_blocks =
        ss_py_input(weight_blocks, "weight_blocks", NPY_INT32, SS_WEIGHTS, &discs->soft_count);
    model->rims = ss_py_input(rims, "rims", NPY_INT32, 1, &model->rim_count);
    model->rim_blocks =
        ss_py_input(rim_blocks, "rim_blocks", NPY_INT32, SS_WEIGHTS, &model->rim_count);
    size_t nodes = discs->soft_count + model->rim_count;
    model->levels = ss_py_input(levels, "levels", NPY_FLOAT32, SS_WEIGHTS, &nodes);
    model->slopes = ss_py_input(slopes, "slopes", NPY_FLOAT32, (size_t)3 * SS_WEIGHTS, &nodes);
    return !PyErr_Occurred();
}

static PyObject *gaussians_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *arrays;
    int on_gpu;
    ss_gaussian_model model = {0};
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &arrays, &on_gpu) ||
        !read_model(arrays, &model))
        return NULL;
    PyObject *capsule = ss_py_capsule(CAPSULE, sizeof(ss_gaussian_player), close_player);
    if (!capsule) return NULL;
    ss_gaussian_player *player = PyCapsule_GetPointer(capsule, CAPSULE);
    // The player keeps reading the arrays.
    PyCapsule_SetContext(capsule, Py_NewRef(arrays));
    ss_py_call call;
    ss_py_begin(&call, NULL);
    ss_status status = ss_gaussian_player_open(&call.job, &model, player);
    if (status == SS_OK && on_gpu) status = ss_gl_gaussian_backend(&call.job, player);
    if (!ss_py_end(&call, status)) Py_CLEAR(capsule);
    return capsule;
}

static int to_player(PyObject *capsule, void *player) {
    *(void **)player = PyCapsule_GetPointer(capsule, CAPSULE);
    return *(void **)player != NULL;
}

// Hard Gaussians have no source and turns.
static bool read_output(PyObject *arrays, size_t rows, bool hard, ss_gaussian_output *out) {
    PyObject *positions, *normals, *radii, *colors, *scales, *rotations, *opacity;
    PyObject *source = NULL, *turns = NULL;
    if (!PyArg_ParseTuple(arrays, hard ? "OOOOOOO" : "OOOOOOOOO", &positions, &normals, &radii,
                          &colors, &scales, &rotations, &opacity, &source, &turns))
        return false;
    out->discs.positions = ss_py_output(positions, "positions", NPY_FLOAT32, 3, &rows);
    out->discs.normals = ss_py_output(normals, "normals", NPY_FLOAT32, 3, &rows);
    out->discs.radii = ss_py_output(radii, "radii", NPY_FLOAT32, 1, &rows);
    out->discs.colors = ss_py_output(colors, "colors", NPY_UINT8, 3, &rows);
    out->scales = ss_py_output(scales, "scales", NPY_FLOAT32, 3, &rows);
    out->rotations = ss_py_output(rotations, "rotations", NPY_FLOAT32, 4, &rows);
    out->opacity = ss_py_output(opacity, "opacity", NPY_FLOAT32, 1, &rows);
    out->source = hard ? NULL : ss_py_output(source, "source", NPY_INT32, 1, &rows);
    out->turns = hard ? NULL : ss_py_output(turns, "turns", NPY_FLOAT32, 4, &rows);
    return !PyErr_Occurred();
}

static PyObject *gaussians_lay_out(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_gaussian_player *player;
    PyObject *frame, *next, *arrays;
    unsigned long long budget;
    ss_gaussian_output out = {0};
    if (!PyArg_ParseTuple(arguments, "O&OOKO!", to_player, &player, &frame, &next, &budget,
                          &PyTuple_Type, &arrays))
        return NULL;
    size_t blocks = player->plan.model.discs.block_count;
    const ss_transform *transforms = ss_py_input(frame, "transforms", NPY_FLOAT64, 16, &blocks);
    const ss_transform *moved = ss_py_optional(next, "next_transforms", NPY_FLOAT64, 16, &blocks);
    if (PyErr_Occurred() ||
        (PyTuple_Size(arrays) &&
         !read_output(arrays, player->plan.soft_packets * SS_PACKET, false, &out)))
        return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gaussians_lay_out(&call.job, player, transforms, moved, (size_t)budget,
                                               &out)))
        return NULL;
    return Py_BuildValue("nd", (Py_ssize_t)player->new_count, (double)player->coarsening);
}

static PyObject *gaussians_write_new(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_gaussian_player *player;
    PyObject *arrays;
    ss_gaussian_output out;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_player, &player, &PyTuple_Type, &arrays) ||
        !read_output(arrays, player->new_count, false, &out))
        return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gaussians_write_new(&call.job, player, &out))) return NULL;
    Py_RETURN_NONE;
}

static PyObject *gaussians_download(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_gaussian_player *player;
    PyObject *arrays;
    ss_gaussian_output out;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_player, &player, &PyTuple_Type, &arrays) ||
        !read_output(arrays, player->plan.model.discs.soft_count + player->new_count, false, &out))
        return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gl_gaussians_download(&call.job, player, &out))) return NULL;
    Py_RETURN_NONE;
}

static PyObject *gaussians_write_resident(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_gaussian_player *player;
    ss_gl_gaussians *out;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_player, &player, ss_py_to_gaussians, &out))
        return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_gl_gaussians_write(&call.job, player, out))) return NULL;
    Py_RETURN_NONE;
}

static PyObject *gaussians_write_hard(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_gaussian_player *player;
    PyObject *arrays, *block_turns;
    ss_gaussian_output out;
    if (!PyArg_ParseTuple(arguments, "O&O!O", to_player, &player, &PyTuple_Type, &arrays,
                          &block_turns))
        return NULL;
    const ss_model *model = &player->plan.model.discs;
    size_t blocks = model->block_count;
    float *turns = ss_py_output(block_turns, "turns", NPY_FLOAT32, 4, &blocks);
    if (!turns || !read_output(arrays, model->surfel_count - model->soft_count, true, &out))
        return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    ss_gaussians_block_turns(player, turns);
    if (!ss_py_end(&call, ss_gaussians_write_hard(&call.job, player, &out))) return NULL;
    Py_RETURN_NONE;
}

static PyObject *turn_harmonics(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *harmonics, *source, *turns, *turned;
    unsigned char terms;
    if (!PyArg_ParseTuple(arguments, "ObOOO", &harmonics, &terms, &source, &turns, &turned))
        return NULL;
    if (!terms) return PyErr_Format(PyExc_ValueError, "harmonics need a term");
    ss_harmonics_job task = {.rest_count = SS_ANY_ROWS, .count = SS_ANY_ROWS, .terms = terms};
    task.harmonics =
        ss_py_input(harmonics, "harmonics", NPY_FLOAT32, 3 * task.terms, &task.rest_count);
    task.source = ss_py_input(source, "source", NPY_INT32, 1, &task.count);
    task.turns = ss_py_input(turns, "turns", NPY_FLOAT32, 4, &task.count);
    task.turned = ss_py_output(turned, "turned", NPY_FLOAT32, 3 * task.terms, &task.count);
    if (PyErr_Occurred()) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_turn_harmonics(&call.job, &task))) return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ss_py_gaussians[] = {
    {"gaussians_open", gaussians_open, METH_VARARGS, NULL},
    {"gaussians_lay_out", gaussians_lay_out, METH_VARARGS, NULL},
    {"gaussians_write_new", gaussians_write_new, METH_VARARGS, NULL},
    {"gaussians_download", gaussians_download, METH_VARARGS, NULL},
    {"gaussians_write_resident", gaussians_write_resident, METH_VARARGS, NULL},
    {"gaussians_write_hard", gaussians_write_hard, METH_VARARGS, NULL},
    {"turn_harmonics", turn_harmonics, METH_VARARGS, NULL},
    {0},
};
