// The anchors that hold an example.
#include "python/jobs.h"

#include "formats/columns.h"
#include "geometry/anchors.h"

typedef struct {
    ss_anchors anchors;
    const vec3s *displacements;
    float tolerance;
} anchoring;

static void read_points(PyObject *array, ss_anchors *anchors) {
    anchors->point_count = SS_ANY_ROWS;
    anchors->points = ss_py_input(array, "points", NPY_FLOAT32, 3, &anchors->point_count);
    if (anchors->points && !ss_all_finite((const float *)anchors->points, 3 * anchors->point_count))
        PyErr_SetString(PyExc_ValueError, "the points must be finite");
}

static void read_input(ss_arena *Py_UNUSED(arena), ss_py_record request, void *state) {
    anchoring *work = state;
    read_points(ss_py_field(request, "points").object, &work->anchors);
    work->displacements =
        ss_py_array(request, "displacements", NPY_FLOAT32, 3, &work->anchors.point_count);
    work->tolerance = (float)ss_py_number(request, "tolerance");
}

static ss_status fit(ss_job *job, ss_arena *arena, void *state) {
    anchoring *work = state;
    return ss_fit_anchors(job, arena, work->displacements, work->tolerance, &work->anchors);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const ss_anchors *made = &((anchoring *)state)->anchors;
    const size_t count = made->starts[SS_ANCHOR_LEVELS];
    return Py_BuildValue("{sdsN}", "reach", (double)made->reach, "anchors",
                         SS_PY_RESULTS(arena,
                                       {"starts", made->starts, NPY_INT32, SS_ANCHOR_LEVELS + 1, 0},
                                       {"rows", made->rows, NPY_INT32, count, 0},
                                       {"vectors", made->vectors, NPY_FLOAT32, count, 3}));
}

const ss_py_job_kind ss_py_anchor = {"anchors", sizeof(anchoring), read_input, fit, results_of};

static PyObject *spread_anchors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *points, *out;
    if (!PyArg_ParseTuple(arguments, "OOO", &object, &points, &out)) return NULL;
    if (object == Py_None) return PyErr_Format(PyExc_TypeError, "anchors are needed");
    const ss_py_record record = ss_py_open(object);
    ss_anchors anchors = {.reach = (float)ss_py_number(record, "reach")};
    size_t count = SS_ANY_ROWS;
    read_points(points, &anchors);
    // These are only read.
    anchors.starts =
        (void *)ss_py_array(record, "starts", NPY_INT32, 1, &(size_t){SS_ANCHOR_LEVELS + 1});
    anchors.rows = (void *)ss_py_array(record, "rows", NPY_INT32, 1, &count);
    anchors.vectors = (void *)ss_py_array(record, "vectors", NPY_FLOAT32, 3, &count);
    vec3s *displacements = ss_py_output(out, "displacements", NPY_FLOAT32, 3, &anchors.point_count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_spread_anchors(&call.job, &anchors, count, displacements));
    return ss_py_done(record.kept);
}

PyMethodDef ss_py_anchors[] = {
    {"spread_anchors", spread_anchors, METH_VARARGS, NULL},
    {0},
};
