// The mass-spring driver. A built system travels in a capsule, and its states are arrays.
#include "python/record.h"

#include "spring/spring.h"

static const char capsule_name[] = "structsurfel.springs";

typedef struct {
    ss_springs *springs;
    size_t block_count, pin_count, muscle_count;
} held_springs;

static int to_held(PyObject *capsule, void *address) {
    const held_springs **held = (const held_springs **)address;
    *held = ss_py_state(capsule, capsule_name);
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

static void read_input(ss_py_record system, ss_spring_input *in) {
    const ss_py_record settings = ss_py_field(system, "settings");
    in->stiffness = ss_py_number(settings, "stiffness");
    in->shear = ss_py_number(settings, "shear");
    in->bending = ss_py_number(settings, "bending");
    in->anchor = ss_py_number(settings, "anchor");
    in->damping = ss_py_number(settings, "damping");
    in->gusts = ss_py_number(settings, "gusts");
    in->friction = ss_py_number(settings, "friction");
    in->floor = ss_py_number(system, "floor");
    const double *gravity = ss_py_array(system, "gravity", NPY_DOUBLE, 3, &(size_t){1});
    for (int axis = 0; gravity && axis < 3; axis++)
        in->gravity[axis] = gravity[axis];
    in->surfel_count = in->block_count = in->pair_count = SS_ANY_ROWS;
    in->pin_count = in->muscle_count = SS_ANY_ROWS;
    in->positions = ss_py_array(system, "positions", NPY_FLOAT, 3, &in->surfel_count);
    in->normals = ss_py_array(system, "normals", NPY_FLOAT, 3, &in->surfel_count);
    in->radii = ss_py_array(system, "radii", NPY_FLOAT, 1, &in->surfel_count);
    in->owners = ss_py_array(system, "owners", NPY_INT32, 1, &in->surfel_count);
    in->centers = ss_py_array(system, "centers", NPY_FLOAT, 3, &in->block_count);
    in->pairs = ss_py_array(system, "neighbors", NPY_INT32, 2, &in->pair_count);
    in->pins = ss_py_array(system, "pins", NPY_INT32, 1, &in->pin_count);
    in->muscle_blocks = ss_py_array(system, "muscle_blocks", NPY_INT32, 1, &in->muscle_count);
    in->muscle_targets = ss_py_array(system, "muscle_targets", NPY_DOUBLE, 16, &in->muscle_count);
    in->muscle_strengths =
        ss_py_array(system, "muscle_strengths", NPY_DOUBLE, 2, &in->muscle_count);
}

static PyObject *springs_build(PyObject *Py_UNUSED(module), PyObject *object) {
    ss_py_held *owner;
    PyObject *capsule = ss_py_capsule(capsule_name, sizeof(held_springs), NULL, &owner);
    if (!capsule) return NULL;
    const ss_py_record system = ss_py_open(object);
    ss_spring_input input = {0};
    read_input(system, &input);
    held_springs *held = owner->state;
    *held = (held_springs){.block_count = input.block_count,
                           .pin_count = input.pin_count,
                           .muscle_count = input.muscle_count};
    ss_py_call call;
    SS_PY_RUN(&call, ss_springs_build(&call.job, &owner->arena, &input, &held->springs));
    Py_XDECREF(system.kept);
    if (PyErr_Occurred()) Py_CLEAR(capsule);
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
    {"springs_build", springs_build, METH_O, NULL},
    {"springs_start", springs_start, METH_VARARGS, NULL},
    {"springs_advance", springs_advance, METH_VARARGS, NULL},
    {"springs_transforms", springs_transforms, METH_VARARGS, NULL},
    {0},
};
