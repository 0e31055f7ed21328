#include "python/lines.h"

#include "base/task.h"

#include <string.h>

extern const ss_py_line ss_py_mesh_line, ss_py_samples_line;
extern const ss_py_line ss_py_gaussian_line, ss_py_cloud_line, ss_py_gaps_line, ss_py_autorig_line;

static const ss_py_line *const lines[] = {
    &ss_py_mesh_line,
    &ss_py_samples_line,
    &ss_py_cloud_line,
    &ss_py_gaussian_line,
    &ss_py_gaps_line,
    &ss_py_autorig_line,
    NULL,
};

PyObject *ss_py_add_results(PyObject *dict, ss_arena *arena, const ss_py_result *arrays,
                            size_t count) {
    for (const ss_py_result *own = arrays; dict && own < arrays + count; own++) {
        if (!own->memory) continue;
        PyObject *array = ss_py_adopt(arena, own->memory, own->type, own->rows, own->columns);
        if (!array || PyDict_SetItemString(dict, own->name, array) < 0) Py_CLEAR(dict);
        Py_XDECREF(array);
    }
    return dict;
}

PyObject *ss_py_baked(ss_arena *arena, const ss_baked *baked) {
    const ss_structure *structure = &baked->structure;
    const ss_blocks *blocks = &baked->blocks;
    const ss_features *features = &baked->features;
    const ss_py_result arrays[] = {
        {"positions", baked->positions, NPY_FLOAT32, baked->count, 3},
        {"normals", baked->normals, NPY_FLOAT32, baked->count, 3},
        {"radii", baked->radii, NPY_FLOAT32, baked->count, 0},
        {"colors", baked->colors, NPY_UINT8, baked->count, 3},
        {"labels", baked->labels, NPY_INT32, baked->count, 0},
        {"sources", baked->sources, NPY_INT32, baked->count, 0},
        {"block_ids", blocks->ids, NPY_INT32, blocks->count, 0},
        {"block_paint", blocks->blocks, NPY_UINT8, blocks->count, sizeof(ss_block)},
        {"centers", structure->centers, NPY_FLOAT32, blocks->count, 3},
        {"feature_positions", features->positions, NPY_FLOAT32, features->count, 3},
        {"feature_block", features->blocks, NPY_INT32, features->count, 0},
        {"feature_grid", features->places, NPY_INT32, features->count, 3},
        {"cage_faces", features->faces, NPY_INT32, features->face_count, 4},
        {"links", structure->links.triangles, NPY_INT32, structure->links.count, 3},
        {"chords", structure->links.chords, NPY_INT32, structure->soft_count, 4},
        {"weight_blocks", structure->blend.blocks, NPY_INT32, structure->soft_count, SS_INFLUENCES},
        {"weights", structure->blend.weights, NPY_FLOAT32, structure->soft_count, SS_INFLUENCES},
        {"neighbors", structure->neighbors, NPY_INT32, structure->neighbor_count, 2},
        {"cage_corners", structure->cage.corners, NPY_INT32, structure->cage.count, 3},
        {"cage_weights", structure->cage.weights, NPY_FLOAT32, structure->cage.count, 3},
    };
    PyObject *results = Py_BuildValue(
        "{sdsisnsnsnsnsn}", "spacing", baked->spacing, "cage_rounds", structure->cage.rounds,
        "stray_surfels", (Py_ssize_t)blocks->stray_samples, "stray_colors",
        (Py_ssize_t)blocks->stray_colors, "merged_blocks", (Py_ssize_t)blocks->merged_blocks,
        "dots_on_soft", (Py_ssize_t)features->on_soft, "dots_off_surface",
        (Py_ssize_t)features->off_surface);
    return ss_py_add_results(results, arena, arrays, sizeof arrays / sizeof *arrays);
}

typedef struct {
    const ss_py_line *line;
    ss_arena arena;
    void *state;
} order;

static bool take_order(const char *name, PyObject *request, order *taken) {
    for (const ss_py_line *const *line = lines; *line; line++) {
        if (strcmp((*line)->name, name) != 0) continue;
        taken->line = *line;
        taken->state = ss_arena_alloc(&taken->arena, 1, (*line)->state_size);
        if (!taken->state) PyErr_NoMemory();
        return taken->state && (*line)->read(&taken->arena, request, taken->state);
    }
    PyErr_Format(PyExc_ValueError, "there is no line called %s", name);
    return false;
}

static ss_status run_order(ss_job *job, void *context) {
    order *taken = context;
    return taken->line->run(job, &taken->arena, taken->state);
}

static PyObject *results_of(order *taken) {
    return taken->line->results(&taken->arena, taken->state);
}

static PyObject *bake(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *request, *progress, *results = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!O", &name, &PyTuple_Type, &request, &progress))
        return NULL;
    order taken = {0};
    if (take_order(name, request, &taken)) {
        ss_py_call call;
        ss_py_begin(&call, progress);
        if (ss_py_end(&call, run_order(&call.job, &taken))) results = results_of(&taken);
    }
    ss_arena_free(&taken.arena);
    return results;
}

// A bake that runs beside Python. Dropping its capsule cancels it.
typedef struct {
    ss_task task;
    PyObject *request; // owns the arrays that the order points into
    order taken;
    bool collected;
} running_bake;

static const char running_name[] = "structsurfel.running_bake";

static void drop_running(PyObject *capsule) {
    running_bake *running = PyCapsule_GetPointer(capsule, running_name);
    running->task.cancelled = true;
    (void)ss_task_wait(&running->task);
    ss_arena_free(&running->taken.arena);
    Py_XDECREF(running->request);
    PyMem_Free(running);
}

static PyObject *bake_start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *request;
    if (!PyArg_ParseTuple(arguments, "sO!", &name, &PyTuple_Type, &request)) return NULL;
    PyObject *capsule = ss_py_capsule(running_name, sizeof(running_bake), drop_running);
    if (!capsule) return NULL;
    running_bake *running = PyCapsule_GetPointer(capsule, running_name);
    running->request = Py_NewRef(request);
    if (take_order(name, request, &running->taken) &&
        ss_task_start(&running->task, run_order, &running->taken) != SS_OK)
        PyErr_NoMemory();
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

// The stage and fraction while the bake runs, and then, once, what `bake` gives.
static PyObject *bake_poll(PyObject *Py_UNUSED(module), PyObject *capsule) {
    running_bake *running = PyCapsule_GetPointer(capsule, running_name);
    if (!running) return NULL;
    ss_task *task = &running->task;
    if (!task->done) return Py_BuildValue("sd", (const char *)task->stage, (double)task->fraction);
    if (running->collected) return PyErr_Format(PyExc_ValueError, "the bake was collected already");
    running->collected = true;
    const bool is_baked = ss_py_check(&task->job, ss_task_wait(task));
    return is_baked ? results_of(&running->taken) : NULL;
}

PyMethodDef ss_py_bake[] = {
    {"bake", bake, METH_VARARGS, NULL},
    {"bake_start", bake_start, METH_VARARGS, NULL},
    {"bake_poll", bake_poll, METH_O, NULL},
    {0},
};
