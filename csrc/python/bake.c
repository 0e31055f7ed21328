// The assembling line.
#include "python/binding.h"

#include "bake/bake.h"
#include "base/task.h"

static void read_image(PyObject *array, const char *name, ss_image *image) {
    size_t texels = SS_ANY_ROWS;
    image->pixels = ss_py_optional(array, name, NPY_UINT8, 4, &texels);
    if (!image->pixels) return;
    image->height = PyArray_NDIM((PyArrayObject *)array) == 3
                        ? (size_t)PyArray_DIM((PyArrayObject *)array, 0)
                        : 0;
    image->width = image->height ? texels / image->height : 0;
    if (!image->width || texels > INT32_MAX)
        PyErr_Format(PyExc_ValueError, "%s must be an RGBA image of under 2 billion pixels", name);
}

static ss_attribute read_attribute(const ss_source *source, PyObject *array, const char *name,
                                   int type, size_t columns) {
    const bool by_corner = PyArray_Check(array) && PyArray_NDIM((PyArrayObject *)array) == 3;
    size_t rows = by_corner ? 3 * source->face_count : source->vertex_count;
    return (ss_attribute){ss_py_optional(array, name, type, columns, &rows), by_corner};
}

static void read_materials(ss_arena *arena, PyObject *tuple, ss_source *source) {
    if (PyErr_Occurred()) return;
    source->material_count = (size_t)PyTuple_Size(tuple);
    ss_material *materials = ss_arena_alloc(arena, source->material_count, sizeof *materials);
    source->materials = materials;
    if (!materials) PyErr_NoMemory();
    for (size_t m = 0; materials && m < source->material_count && !PyErr_Occurred(); m++) {
        ss_material *material = &materials[m];
        uint8_t *color = material->color, wrap[2];
        float(*uv)[3] = material->uv_transform;
        PyObject *texture;
        if (!PyArg_Parse(PyTuple_GetItem(tuple, (Py_ssize_t)m), "((bbb)O(bb)((fff)(fff)))",
                         &color[0], &color[1], &color[2], &texture, &wrap[0], &wrap[1], &uv[0][0],
                         &uv[0][1], &uv[0][2], &uv[1][0], &uv[1][1], &uv[1][2]))
            return;
        material->wrap[0] = wrap[0];
        material->wrap[1] = wrap[1];
        read_image(texture, "texture", &material->texture);
    }
}

static bool read_source(ss_arena *arena, PyObject *mesh, ss_source *source) {
    PyObject *vertices, *faces, *uvs, *normals, *colors, *materials, *face_materials;
    if (!PyArg_ParseTuple(mesh, "OOOOOO!O", &vertices, &faces, &uvs, &normals, &colors,
                          &PyTuple_Type, &materials, &face_materials))
        return false;
    source->vertex_count = source->face_count = SS_ANY_ROWS;
    source->vertices = ss_py_input(vertices, "vertices", NPY_FLOAT32, 3, &source->vertex_count);
    source->faces = ss_py_input(faces, "faces", NPY_INT32, 3, &source->face_count);
    source->uvs = read_attribute(source, uvs, "uvs", NPY_FLOAT32, 2);
    source->normals = read_attribute(source, normals, "normals", NPY_FLOAT32, 3);
    source->colors = read_attribute(source, colors, "colors", NPY_UINT8, 3);
    source->face_materials =
        ss_py_optional(face_materials, "face_materials", NPY_INT32, 1, &source->face_count);
    read_materials(arena, materials, source);
    return !PyErr_Occurred();
}

// The number of dimensions tells an image from colours and from labels.
static void read_map(PyObject *array, const char *name, size_t vertex_count, ss_map *map) {
    const int dimensions = PyArray_Check(array) ? PyArray_NDIM((PyArrayObject *)array) : 3;
    if (dimensions == 1)
        map->vertex_labels = ss_py_input(array, name, NPY_INT32, 1, &vertex_count);
    else if (dimensions == 2)
        map->vertex_colors = ss_py_input(array, name, NPY_UINT8, 4, &vertex_count);
    else
        read_image(array, name, &map->image);
}

typedef struct {
    const char *name;
    void *memory;
    int type;
    size_t rows, columns;
} result_array;

static PyObject *results_of(ss_arena *arena, const ss_baked *baked) {
    const ss_rig *rig = &baked->rig;
    const ss_blocks *blocks = &baked->blocks;
    const ss_features *features = &baked->features;
    const result_array arrays[] = {
        {"positions", baked->positions, NPY_FLOAT32, baked->count, 3},
        {"normals", baked->normals, NPY_FLOAT32, baked->count, 3},
        {"radii", baked->radii, NPY_FLOAT32, baked->count, 0},
        {"colors", baked->colors, NPY_UINT8, baked->count, 3},
        {"labels", baked->labels, NPY_INT32, baked->count, 0},
        {"block_ids", blocks->ids, NPY_INT32, blocks->count, 0},
        {"block_paint", blocks->blocks, NPY_UINT8, blocks->count, sizeof(ss_block)},
        {"centers", rig->centers, NPY_FLOAT32, blocks->count, 3},
        {"feature_positions", features->positions, NPY_FLOAT32, features->count, 3},
        {"feature_block", features->blocks, NPY_INT32, features->count, 0},
        {"feature_grid", features->places, NPY_INT32, features->count, 3},
        {"cage_faces", features->faces, NPY_INT32, features->face_count, 4},
        {"links", rig->links, NPY_INT32, rig->link_count, 3},
        {"chords", rig->chords, NPY_INT32, rig->soft_count, 4},
        {"weight_blocks", rig->weight_blocks, NPY_INT32, rig->soft_count, SS_INFLUENCES},
        {"weights", rig->weights, NPY_FLOAT32, rig->soft_count, SS_INFLUENCES},
        {"neighbors", rig->neighbors, NPY_INT32, rig->neighbor_count, 2},
        {"cage_corners", rig->cage_corners, NPY_INT32, rig->riding_count, 3},
        {"cage_weights", rig->cage_weights, NPY_FLOAT32, rig->riding_count, 3},
    };
    PyObject *results = Py_BuildValue(
        "{sdsisnsnsnsnsn}", "spacing", baked->spacing, "cage_rounds", rig->cage_rounds,
        "stray_surfels", (Py_ssize_t)blocks->stray_samples, "stray_colors",
        (Py_ssize_t)blocks->stray_colors, "merged_blocks", (Py_ssize_t)blocks->merged_blocks,
        "dots_on_soft", (Py_ssize_t)features->on_soft, "dots_off_surface",
        (Py_ssize_t)features->off_surface);
    for (size_t i = 0; results && i < sizeof arrays / sizeof *arrays; i++) {
        if (!arrays[i].memory) continue;
        PyObject *array =
            ss_py_adopt(arena, arrays[i].memory, arrays[i].type, arrays[i].rows, arrays[i].columns);
        if (!array || PyDict_SetItemString(results, arrays[i].name, array) < 0) Py_CLEAR(results);
        Py_XDECREF(array);
    }
    return results;
}

static bool read_input(ss_arena *arena, PyObject *request, ss_bake_input *input) {
    PyObject *mesh, *hardness, *softness;
    unsigned most_blocks;
    int rigged;
    if (!PyArg_Parse(request, "(O!OOddIp)", &PyTuple_Type, &mesh, &hardness, &softness,
                     &input->spacing, &input->count, &most_blocks, &rigged) ||
        !read_source(arena, mesh, &input->source))
        return false;
    input->most_blocks = most_blocks;
    input->rigged = rigged;
    read_map(hardness, "hardness", input->source.vertex_count, &input->hardness);
    read_map(softness, "softness", input->source.vertex_count, &input->softness);
    return !PyErr_Occurred();
}

typedef ss_status line_fn(ss_job *job, ss_arena *arena, const ss_bake_input *input,
                          ss_baked *baked);

static PyObject *run_line(line_fn *line, PyObject *arguments) {
    PyObject *request, *progress, *results = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &request, &progress)) return NULL;
    ss_arena arena = {0};
    ss_bake_input input = {0};
    if (read_input(&arena, request, &input)) {
        ss_py_call call;
        ss_baked baked;
        ss_py_begin(&call, progress);
        if (ss_py_end(&call, line(&call.job, &arena, &input, &baked)))
            results = results_of(&arena, &baked);
    }
    ss_arena_free(&arena);
    return results;
}

static PyObject *bake(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return run_line(ss_bake, arguments);
}

static PyObject *bake_samples(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return run_line(ss_bake_samples, arguments);
}

// A bake that runs beside Python. Dropping its capsule cancels it.
typedef struct {
    ss_task task;
    PyObject *request; // owns the arrays that `input` points into
    ss_arena arena;
    ss_bake_input input;
    ss_baked baked;
    bool collected;
} running_bake;

static const char running_name[] = "structsurfel.running_bake";

static ss_status run_bake(ss_job *job, void *context) {
    running_bake *running = context;
    return ss_bake(job, &running->arena, &running->input, &running->baked);
}

static void drop_running(PyObject *capsule) {
    running_bake *running = PyCapsule_GetPointer(capsule, running_name);
    running->task.cancelled = true;
    (void)ss_task_wait(&running->task);
    ss_arena_free(&running->arena);
    Py_XDECREF(running->request);
    PyMem_Free(running);
}

static PyObject *bake_start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *request;
    if (!PyArg_ParseTuple(arguments, "O!", &PyTuple_Type, &request)) return NULL;
    running_bake *running = PyMem_Calloc(1, sizeof *running);
    if (!running) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(running, running_name, drop_running);
    if (!capsule) {
        PyMem_Free(running);
        return NULL;
    }
    running->request = Py_NewRef(request);
    if (read_input(&running->arena, request, &running->input) &&
        ss_task_start(&running->task, run_bake, running) != SS_OK)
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
    return is_baked ? results_of(&running->arena, &running->baked) : NULL;
}

PyMethodDef ss_py_bake[] = {
    {"bake", bake, METH_VARARGS, NULL},
    {"bake_samples", bake_samples, METH_VARARGS, NULL},
    {"bake_start", bake_start, METH_VARARGS, NULL},
    {"bake_poll", bake_poll, METH_O, NULL},
    {0},
};
