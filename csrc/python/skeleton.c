// Poses skeletons: chains their joints, and samples their clips.
#include "python/record.h"

#include "kinematics/sampling.h"
#include "play/clip.h"
#include "play/motion.h"
#include "play/skeleton.h"

static ss_clip read_clip(ss_py_record clips, PyObject *channels) {
    ss_clip clip;
    clip.joint_count = clip.channel_count = clip.time_count = clip.value_count = SS_ANY_ROWS;
    clip.parents = ss_py_array(clips, "_parents", NPY_INT32, 1, &clip.joint_count);
    clip.bases = ss_py_array(clips, "_bases", NPY_DOUBLE, 12, &clip.joint_count);
    clip.defaults = ss_py_array(clips, "_defaults", NPY_DOUBLE, 10, &clip.joint_count);
    clip.unbind = ss_py_array(clips, "_unbind", NPY_DOUBLE, 12, &clip.joint_count);
    clip.times = ss_py_array(clips, "_times", NPY_FLOAT, 1, &clip.time_count);
    clip.values = ss_py_array(clips, "_values", NPY_FLOAT, 1, &clip.value_count);
    clip.channels = ss_py_input(channels, "channels", NPY_INT32, 6, &clip.channel_count);
    return clip;
}

static PyObject *clip_pose(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *channels, *transforms;
    double seconds;
    if (!PyArg_ParseTuple(arguments, "OOdO", &object, &channels, &seconds, &transforms))
        return NULL;
    const ss_py_record clips = ss_py_open(object);
    ss_clip clip = read_clip(clips, channels);
    ss_affine *out = ss_py_output(transforms, "transforms", NPY_DOUBLE, 12, &clip.joint_count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_clip_pose(&call.job, &clip, seconds, out));
    return ss_py_done(clips.kept);
}

static PyObject *sample_joints(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *channels, *times, *joints, *pivots, *turns, *places;
    if (!PyArg_ParseTuple(arguments, "OOOOOOO", &object, &channels, &times, &joints, &pivots,
                          &turns, &places))
        return NULL;
    const ss_py_record clips = ss_py_open(object);
    const ss_clip clip = read_clip(clips, channels);
    ss_joint_samples samples = {.frame_count = SS_ANY_ROWS, .joint_count = SS_ANY_ROWS};
    samples.times = ss_py_input(times, "times", NPY_DOUBLE, 1, &samples.frame_count);
    samples.joints = ss_py_input(joints, "joints", NPY_INT32, 1, &samples.joint_count);
    samples.pivots = ss_py_input(pivots, "pivots", NPY_DOUBLE, 3, &samples.joint_count);
    size_t rows = ss_py_product(samples.frame_count, samples.joint_count);
    samples.turns = ss_py_output(turns, "turns", NPY_FLOAT, 4, &rows);
    samples.places = ss_py_output(places, "places", NPY_FLOAT, 3, &rows);
    ss_py_call call;
    SS_PY_RUN(&call, ss_sample_joints(&call.job, &clip, &samples));
    return ss_py_done(clips.kept);
}

static PyObject *chain_joints(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *parent_array, *matrix_array;
    if (!PyArg_ParseTuple(arguments, "OO", &parent_array, &matrix_array)) return NULL;
    size_t count = SS_ANY_ROWS;
    const int32_t *parents = ss_py_input(parent_array, "parents", NPY_INT32, 1, &count);
    ss_transform *matrices = ss_py_output(matrix_array, "matrices", NPY_FLOAT64, 16, &count);
    ss_job job = {0};
    if (PyErr_Occurred() || !ss_py_check(&job, ss_chain_joints(&job, count, parents, matrices)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *survey_transforms(PyObject *Py_UNUSED(module), PyObject *array) {
    size_t count = SS_ANY_ROWS;
    const ss_transform *transforms = ss_py_input(array, "transforms", NPY_FLOAT64, 16, &count);
    if (PyErr_Occurred()) return NULL;
    const ss_soundness least = ss_survey_transforms(transforms, count);
    return Py_BuildValue("dd", least.size, least.roundness);
}

PyMethodDef ss_py_skeleton[] = {
    {"survey_transforms", survey_transforms, METH_O, NULL},
    {"chain_joints", chain_joints, METH_VARARGS, NULL},
    {"clip_pose", clip_pose, METH_VARARGS, NULL},
    {"sample_joints", sample_joints, METH_VARARGS, NULL},
    {0},
};
