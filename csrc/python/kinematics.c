// Retargets motions, and solves inverse kinematics.
#include "python/record.h"

#include "kinematics/ik.h"
#include "kinematics/retarget.h"

// A record of whole numbers and floats comes as rows of int32, which NumPy gives as a view.
#define WORDS(type) (sizeof(type) / sizeof(int32_t))

static int32_t joint_of(ss_py_record record, const char *name) {
    return (int32_t)fmin(fmax(ss_py_number(record, name), INT32_MIN), INT32_MAX);
}

static void read_target(ss_py_record record, ss_target *target) {
    size_t points = SS_ANY_ROWS;
    target->joint_count = target->limb_count = target->trunk_count = SS_ANY_ROWS;
    size_t *const joints = &target->joint_count, *const limbs = &target->limb_count;
    target->parents = ss_py_array(record, "parents", NPY_INT32, 1, joints);
    target->rest = ss_py_array(record, "rest", NPY_FLOAT, 3, joints);
    target->frames = ss_py_array(record, "frames", NPY_FLOAT, 4, joints);
    target->drives = ss_py_array(record, "drives", NPY_INT32, WORDS(ss_drive), joints);
    target->waist = joint_of(record, "waist");
    target->steady = joint_of(record, "steady");
    target->limbs = ss_py_array(record, "limbs", NPY_INT32, 3, limbs);
    target->hinges = ss_py_array(record, "hinges", NPY_FLOAT, 3, limbs);
    target->soles = ss_py_array(record, "soles", NPY_INT32, WORDS(ss_sole_point), &points);
    target->foot_count = points / SS_SOLE_POINTS;
    target->toes = ss_py_array(record, "toes", NPY_INT32, 1, &target->foot_count);
    target->trunk =
        ss_py_array(record, "trunk", NPY_INT32, WORDS(ss_ellipsoid), &target->trunk_count);
}

static void read_source(ss_py_record record, size_t feet, ss_source_motion *source) {
    size_t one = 1;
    source->frame_count = source->track_count = SS_ANY_ROWS;
    source->fps = (float)ss_py_number(record, "fps");
    const versors *alignment = ss_py_array(record, "alignment", NPY_FLOAT, 4, &one);
    source->frames = ss_py_array(record, "frames", NPY_FLOAT, 4, &source->track_count);
    source->path = ss_py_array(record, "path", NPY_FLOAT, 3, &source->frame_count);
    if (PyErr_Occurred()) return;
    source->alignment = alignment ? *alignment : SS_NO_TURN;
    size_t samples = ss_py_product(source->frame_count, source->track_count);
    size_t steps = ss_py_product(source->frame_count, feet);
    source->turns = ss_py_array(record, "turns", NPY_FLOAT, 4, &samples);
    source->places = ss_py_array(record, "places", NPY_FLOAT, 3, &samples);
    source->ankle_heights = ss_py_array(record, "ankle_heights", NPY_FLOAT, 1, &steps);
    source->contacts = ss_py_array(record, "contacts", NPY_BOOL, 1, &steps);
}

static PyObject *retarget(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *turn_array, *place_array;
    if (!PyArg_ParseTuple(arguments, "OOO", &object, &turn_array, &place_array)) return NULL;
    const ss_py_record request = ss_py_open(object);
    ss_target target = {0};
    ss_source_motion source = {0};
    read_target(ss_py_field(request, "target"), &target);
    read_source(ss_py_field(request, "source"), target.foot_count, &source);
    size_t keys = ss_py_product(source.frame_count, target.joint_count);
    versors *turns = ss_py_output(turn_array, "turns", NPY_FLOAT, 4, &keys);
    vec3s *places = ss_py_output(place_array, "places", NPY_FLOAT, 3, &source.frame_count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_retarget(&call.job, &target, &source, turns, places));
    return ss_py_done(request.kept);
}

static PyObject *meet_goals(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *parents, *goal_array, *turns, *places;
    if (!PyArg_ParseTuple(arguments, "OOOO", &parents, &goal_array, &turns, &places)) return NULL;
    ss_posture posture = {.count = SS_ANY_ROWS};
    size_t count = SS_ANY_ROWS;
    posture.parents = ss_py_input(parents, "parents", NPY_INT32, 1, &posture.count);
    const ss_goal *goals = ss_py_input(goal_array, "goals", NPY_INT32, WORDS(ss_goal), &count);
    posture.turns = ss_py_output(turns, "turns", NPY_FLOAT, 4, &posture.count);
    posture.places = ss_py_output(places, "places", NPY_FLOAT, 3, &posture.count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_meet_goals(&call.job, &posture, goals, count));
    return ss_py_done(NULL);
}

PyMethodDef ss_py_kinematics[] = {
    {"retarget", retarget, METH_VARARGS, NULL},
    {"meet_goals", meet_goals, METH_VARARGS, NULL},
    {0},
};
