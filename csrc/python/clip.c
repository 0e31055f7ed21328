// Samples a clip.
#include "python/binding.h"

#include "play/clip.h"

static PyObject *clip_pose(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *parents, *bases, *defaults, *unbind, *channels, *times, *values, *transforms;
    double seconds;
    if (!PyArg_ParseTuple(arguments, "(OOOO)(OOO)dO", &parents, &bases, &defaults, &unbind,
                          &channels, &times, &values, &seconds, &transforms))
        return NULL;
    ss_clip clip;
    clip.joint_count = clip.channel_count = clip.time_count = clip.value_count = SS_ANY_ROWS;
    clip.parents = ss_py_input(parents, "parents", NPY_INT32, 1, &clip.joint_count);
    clip.bases = ss_py_input(bases, "bases", NPY_DOUBLE, 12, &clip.joint_count);
    clip.defaults = ss_py_input(defaults, "defaults", NPY_DOUBLE, 10, &clip.joint_count);
    clip.unbind = ss_py_input(unbind, "unbind", NPY_DOUBLE, 12, &clip.joint_count);
    clip.channels = ss_py_input(channels, "channels", NPY_INT32, 6, &clip.channel_count);
    clip.times = ss_py_input(times, "times", NPY_FLOAT, 1, &clip.time_count);
    clip.values = ss_py_input(values, "values", NPY_FLOAT, 1, &clip.value_count);
    ss_affine *out = ss_py_output(transforms, "transforms", NPY_DOUBLE, 12, &clip.joint_count);
    if (PyErr_Occurred()) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (!ss_py_end(&call, ss_clip_pose(&call.job, &clip, seconds, out))) return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ss_py_clip[] = {
    {"clip_pose", clip_pose, METH_VARARGS, NULL},
    {0},
};
