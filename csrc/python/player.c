// The animation line. A player is a capsule, which the caller lets one thread use at a time.
#include "python/model.h"

#include "gaussians/harmonics.h"
#include "gl/play.h"
#include "python/render.h"

static const char CAPSULE[] = "structsurfel.player";

typedef struct {
    ss_player player;
    bool is_gaussian;
} held_player;

static void close_player(void *state) {
    ss_player_close(&((held_player *)state)->player);
}

static int to_player(PyObject *capsule, void *held) {
    *(void **)held = ss_py_state(capsule, CAPSULE);
    return *(void **)held != NULL;
}

static ss_status open_player(ss_job *job, const ss_gaussian_model *model, bool on_gpu,
                             held_player *held) {
    if (held->is_gaussian)
        return ss_player_open_gaussians(
            job, model, on_gpu ? ss_gl_gaussian_backend : ss_cpu_gaussian_backend, &held->player);
    return ss_player_open(job, &model->discs, on_gpu ? ss_gl_backend : ss_cpu_backend,
                          &held->player);
}

static PyObject *player_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *warp = Py_None;
    int on_gpu;
    if (!PyArg_ParseTuple(arguments, "Op|O", &object, &on_gpu, &warp)) return NULL;
    ss_py_held *owner;
    PyObject *capsule = ss_py_capsule(CAPSULE, sizeof(held_player), close_player, &owner);
    if (!capsule) return NULL;
    held_player *held = owner->state;
    const ss_py_record record = ss_py_open(object);
    ss_gaussian_model model, finest;
    owner->kept = record.kept;
    held->is_gaussian = ss_py_read_model(record, &model);
    ss_py_read_warp((ss_py_record){warp, record.kept}, &model.discs);
    const ss_py_record structure = ss_py_field(record, "_structure"),
                       given = ss_py_field(structure, "finest");
    if (!ss_py_is_none(given)) (void)ss_py_read_model(given, &finest);
    if (ss_py_count(structure, "is_elastic"))
        model.discs.elastic = ss_py_is_none(given) ? &model.discs : &finest.discs;
    ss_py_call call;
    SS_PY_RUN(&call, open_player(&call.job, &model, on_gpu, held));
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

static ss_pose read_pose(ss_py_record pose, const held_player *held) {
    const ss_model *model = &held->player.plan->model;
    size_t blocks = model->block_count, targets = model->warp.target_count,
           points = model->warp.point_count;
    ss_pose own = {.transforms = ss_py_array(pose, "transforms", NPY_FLOAT64, 16, &blocks)};
    if (!points || ss_py_is_none(pose)) return own;
    own.target_weights = ss_py_optional_array(pose, "target_weights", NPY_FLOAT32, 1, &targets);
    own.displacements = ss_py_optional_array(pose, "displacements", NPY_FLOAT32, 3, &points);
    return own;
}

// Reads a Columns of `least` rows or more.
static ss_output read_output(ss_py_record columns, const held_player *held, size_t least) {
    size_t rows = SS_ANY_ROWS, blocks = held->player.plan->model.block_count;
    ss_output out = {0};
    out.discs.positions = ss_py_output_array(columns, "positions", NPY_FLOAT32, 3, &rows);
    out.discs.normals = ss_py_output_array(columns, "normals", NPY_FLOAT32, 3, &rows);
    out.discs.radii = ss_py_output_array(columns, "radii", NPY_FLOAT32, 1, &rows);
    out.discs.colors = ss_py_output_array(columns, "colors", NPY_UINT8, 3, &rows);
    if (!PyErr_Occurred() && (rows < least || ss_py_is_none(columns)))
        PyErr_SetString(PyExc_ValueError, "the columns have too few rows for the frame");
    if (!held->is_gaussian) return out;
    out.scales = ss_py_output_array(columns, "scales", NPY_FLOAT32, 3, &rows);
    out.rotations = ss_py_output_array(columns, "rotations", NPY_FLOAT32, 4, &rows);
    out.opacity = ss_py_output_array(columns, "opacity", NPY_FLOAT32, 1, &rows);
    out.source = ss_py_output_array(columns, "source", NPY_INT32, 1, &rows);
    out.turns = ss_py_output_array(columns, "turns", NPY_FLOAT32, 4, &rows);
    out.block_turns = ss_py_output_array(columns, "block_turns", NPY_FLOAT32, 4, &blocks);
    return out;
}

static PyObject *player_lay_out(PyObject *Py_UNUSED(module), PyObject *arguments) {
    held_player *held;
    PyObject *pose, *moved, *room;
    unsigned long long budget;
    if (!PyArg_ParseTuple(arguments, "O&OOKO", to_player, &held, &pose, &moved, &budget, &room))
        return NULL;
    if (pose == Py_None) return PyErr_Format(PyExc_TypeError, "a frame needs a pose");
    ss_player *player = &held->player;
    const ss_py_record first = ss_py_open(pose);
    ss_frame_request request = {.pose = read_pose(first, held), .budget = (size_t)budget};
    request.moved = read_pose((ss_py_record){moved, first.kept}, held);
    if (room != Py_None)
        request.room = read_output((ss_py_record){room, first.kept}, held,
                                   ss_whole_packets(player->plan->model.soft_count));
    ss_py_call call;
    SS_PY_RUN(&call, ss_player_lay_out(&call.job, player, &request));
    Py_XDECREF(first.kept);
    if (PyErr_Occurred()) return NULL;
    return Py_BuildValue("nd", (Py_ssize_t)player->new_count, (double)player->coarsening);
}

static PyObject *player_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    held_player *held;
    PyObject *object;
    int soft, hard;
    if (!PyArg_ParseTuple(arguments, "O&Opp", to_player, &held, &object, &soft, &hard)) return NULL;
    ss_player *player = &held->player;
    const ss_model *model = &player->plan->model;
    const ss_py_record columns = ss_py_open(object);
    const ss_output out = read_output(
        columns, held, (hard ? model->surfel_count : model->soft_count) + player->new_count);
    const ss_rows rows = (ss_rows)(soft * SS_SOFT_ROWS | hard * SS_HARD_ROWS);
    ss_py_call call;
    SS_PY_RUN(&call, ss_player_write(&call.job, player, rows, &out));
    return ss_py_done(columns.kept);
}

static PyObject *player_shifts(PyObject *Py_UNUSED(module), PyObject *arguments) {
    held_player *held;
    PyObject *array;
    if (!PyArg_ParseTuple(arguments, "O&O", to_player, &held, &array)) return NULL;
    const ss_player *player = &held->player;
    size_t count = player->plan->model.warp.point_count;
    vec3s *shifts = ss_py_output(array, "shifts", NPY_FLOAT32, 3, &count);
    for (size_t point = 0; shifts && point < count; point++)
        shifts[point] = v3_scale(player->warper.shifts[point], (float)player->plan->unit);
    return ss_py_done(NULL);
}

static void *read_resident(PyObject *capsule, const held_player *held) {
    return ss_py_state(capsule, held->is_gaussian ? SS_PY_GAUSSIANS : SS_PY_DISCS);
}

static PyObject *player_write_resident(PyObject *Py_UNUSED(module), PyObject *arguments) {
    held_player *held;
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O&O", to_player, &held, &capsule)) return NULL;
    void *resident = read_resident(capsule, held);
    ss_py_call call;
    SS_PY_RUN(&call, ss_player_write_resident(&call.job, &held->player, resident));
    return ss_py_done(NULL);
}

typedef struct {
    held_player *held;
    void *resident;
    ss_pose pose;
    size_t count;
} guess;

static ss_status run_guess(ss_job *job, void *context) {
    const guess *task = context;
    return ss_player_guess_resident(job, &task->held->player, task->pose, task->count,
                                    task->resident);
}

// All its stages take one hand-off to the OpenGL thread.
static PyObject *player_guess_resident(PyObject *Py_UNUSED(module), PyObject *arguments) {
    guess task;
    PyObject *capsule, *object;
    unsigned long long count;
    if (!PyArg_ParseTuple(arguments, "O&OOK", to_player, &task.held, &capsule, &object, &count))
        return NULL;
    if (object == Py_None) return PyErr_Format(PyExc_TypeError, "a frame needs a pose");
    const ss_py_record pose = ss_py_open(object);
    task.resident = read_resident(capsule, task.held);
    task.pose = read_pose(pose, task.held);
    task.count = (size_t)count;
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_run(&call.job, run_guess, &task));
    return ss_py_done(pose.kept);
}

static ss_status read_wanted(ss_job *job, void *context) {
    guess *task = context;
    const ss_gl_buffer *wanted = task->held->is_gaussian
                                     ? &((ss_gl_gaussians *)task->resident)->wanted
                                     : &((ss_gl_discs *)task->resident)->wanted;
    return ss_gl_buffer_read_count(job, wanted, &task->count);
}

static PyObject *player_wanted(PyObject *Py_UNUSED(module), PyObject *arguments) {
    guess task = {0};
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O&O", to_player, &task.held, &capsule)) return NULL;
    task.resident = read_resident(capsule, task.held);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gl_run(&call.job, read_wanted, &task));
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(task.count);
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
    ss_py_call call;
    SS_PY_RUN(&call, ss_turn_harmonics(&call.job, &task));
    return ss_py_done(NULL);
}

PyMethodDef ss_py_player[] = {
    {"player_open", player_open, METH_VARARGS, NULL},
    {"player_lay_out", player_lay_out, METH_VARARGS, NULL},
    {"player_shifts", player_shifts, METH_VARARGS, NULL},
    {"player_write", player_write, METH_VARARGS, NULL},
    {"player_write_resident", player_write_resident, METH_VARARGS, NULL},
    {"player_guess_resident", player_guess_resident, METH_VARARGS, NULL},
    {"player_wanted", player_wanted, METH_VARARGS, NULL},
    {"turn_harmonics", turn_harmonics, METH_VARARGS, NULL},
    {0},
};
