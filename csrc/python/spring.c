// The mass-spring driver. A built system travels in a capsule, and its states are arrays.
#include "python/binding.h"

#include "spring/spring.h"

static const char capsule_name[] = "structsurfel.springs";

typedef struct {
    ss_arena arena;
    ss_springs *springs;
    size_t block_count, pin_count, muscle_count;
} held_springs;

static void release(PyObject *capsule) {
    held_springs *held = PyCapsule_GetPointer(capsule, capsule_name);
    ss_arena_free(&held->arena);
    PyMem_Free(held);
}

static int to_held(PyObject *capsule, void *address) {
    const held_springs **held = (const held_springs **)address;
    *held = PyCapsule_GetPointer(capsule, capsule_name);
    return *held != NULL;
}

static const double *exactly(PyObject *array, const char *name, size_t rows, size_t columns) {
    return ss_py_input(array, name, NPY_DOUBLE, columns, &rows);
}

static const double *state_of(const held_springs *held, PyObject *array) {
    return exactly(array, "state", held->block_count + 1, SS_SPRING_STATE_COLUMNS);
}

static PyObject *new_state(const held_springs *held) {
    if (PyErr_Occurred()) return NULL;
    npy_intp shape[2] = {(npy_intp)held->block_count + 1, SS_SPRING_STATE_COLUMNS};
    return PyArray_SimpleNew(2, shape, NPY_DOUBLE);
}

static bool read_input(PyObject *arguments, ss_spring_input *in) {
    PyObject *positions, *normals, *radii, *owners, *centers, *pairs, *pins;
    PyObject *blocks, *targets, *strengths;
    if (!PyArg_ParseTuple(arguments, "(OOOO)OOO(OOO)(ddddddd)(ddd)d", &positions, &normals, &radii,
                          &owners, &centers, &pairs, &pins, &blocks, &targets, &strengths,
                          &in->stiffness, &in->shear, &in->bending, &in->anchor, &in->damping,
                          &in->gusts, &in->friction, &in->gravity[0], &in->gravity[1],
                          &in->gravity[2], &in->floor))
        return false;
    in->surfel_count = in->block_count = in->pair_count = SS_ANY_ROWS;
    in->pin_count = in->muscle_count = SS_ANY_ROWS;
    in->positions = ss_py_input(positions, "positions", NPY_FLOAT, 3, &in->surfel_count);
    in->normals = ss_py_input(normals, "normals", NPY_FLOAT, 3, &in->surfel_count);
    in->radii = ss_py_input(radii, "radii", NPY_FLOAT, 1, &in->surfel_count);
    in->owners = ss_py_input(owners, "owners", NPY_INT32, 1, &in->surfel_count);
    in->centers = ss_py_input(centers, "centers", NPY_FLOAT, 3, &in->block_count);
    in->pairs = ss_py_input(pairs, "neighbors", NPY_INT32, 2, &in->pair_count);
    in->pins = ss_py_input(pins, "pins", NPY_INT32, 1, &in->pin_count);
    in->muscle_blocks = ss_py_input(blocks, "muscles", NPY_INT32, 1, &in->muscle_count);
    in->muscle_targets = exactly(targets, "targets", in->muscle_count, 16);
    in->muscle_strengths = exactly(strengths, "strengths", in->muscle_count, 2);
    return !PyErr_Occurred();
}

static PyObject *springs_build(PyObject *Py_UNUSED(module), PyObject *arguments) {
    ss_spring_input input;
    if (!read_input(arguments, &input)) return NULL;
    PyObject *capsule = ss_py_capsule(capsule_name, sizeof(held_springs), release);
    if (!capsule) return NULL;
    held_springs *held = PyCapsule_GetPointer(capsule, capsule_name);
    *held = (held_springs){.block_count = input.block_count,
                           .pin_count = input.pin_count,
                           .muscle_count = input.muscle_count};
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_springs_build(&call.job, &held->arena, &input, &held->springs)))
        Py_CLEAR(capsule);
    return capsule;
}

static PyObject *springs_start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const held_springs *held;
    PyObject *pins;
    if (!PyArg_ParseTuple(arguments, "O&O", to_held, &held, &pins)) return NULL;
    const double *matrices = exactly(pins, "pins", held->pin_count, 16);
    PyObject *state = new_state(held);
    if (state) ss_springs_start(held->springs, matrices, PyArray_DATA((PyArrayObject *)state));
    return state;
}

static PyObject *springs_advance(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const held_springs *held;
    PyObject *start, *pins, *activations, *wind, *spheres;
    unsigned short ticks;
    if (!PyArg_ParseTuple(arguments, "O&OHOOOO", to_held, &held, &start, &ticks, &pins,
                          &activations, &wind, &spheres))
        return NULL;
    size_t rows = (size_t)ticks + 1;
    ss_spring_controls controls = {.tick_count = ticks, .sphere_count = SS_ANY_ROWS};
    controls.pins = exactly(pins, "pins", rows * held->pin_count, 16);
    controls.activations = exactly(activations, "activations", rows * held->muscle_count, 1);
    controls.wind = ss_py_optional(wind, "wind", NPY_DOUBLE, 3, &rows);
    controls.spheres =
        ss_py_input(spheres, "spheres", NPY_DOUBLE, 4 * rows, &controls.sphere_count);
    if (!state_of(held, start)) return NULL;
    PyObject *state = PyArray_NewCopy((PyArrayObject *)start, NPY_CORDER);
    if (!state) return NULL;
    double *values = PyArray_DATA((PyArrayObject *)state);
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_springs_advance(&call.job, held->springs, &controls, values)))
        Py_CLEAR(state);
    return state;
}

static PyObject *springs_transforms(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const held_springs *held;
    PyObject *before, *after;
    double share;
    if (!PyArg_ParseTuple(arguments, "O&OOd", to_held, &held, &before, &after, &share)) return NULL;
    const double *from = state_of(held, before), *to = state_of(held, after);
    if (!to) return NULL;
    npy_intp shape[3] = {(npy_intp)held->block_count, 4, 4};
    PyObject *result = PyArray_SimpleNew(3, shape, NPY_FLOAT);
    if (result)
        ss_springs_transforms(held->springs, from, to, share,
                              PyArray_DATA((PyArrayObject *)result));
    return result;
}

PyMethodDef ss_py_springs[] = {
    {"springs_build", springs_build, METH_VARARGS, NULL},
    {"springs_start", springs_start, METH_VARARGS, NULL},
    {"springs_advance", springs_advance, METH_VARARGS, NULL},
    {"springs_transforms", springs_transforms, METH_VARARGS, NULL},
    {0},
};
