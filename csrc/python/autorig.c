// The auto-rig, as a job, so that it can run beside Python too.
#include "python/jobs.h"

#include "autorig/autorig.h"

typedef struct {
    ss_autorig_input input;
    ss_autorig rig;
} rigging;

static void read_input(ss_arena *Py_UNUSED(arena), ss_py_record request, void *state) {
    ss_autorig_input *input = &((rigging *)state)->input;
    ss_source *source = &input->source;
    size_t *count = &source->vertex_count;
    *count = source->face_count = input->added_count = input->removed_count = SS_ANY_ROWS;
    source->vertices = ss_py_array(request, "places", NPY_FLOAT32, 3, count);
    source->faces = ss_py_array(request, "triangles", NPY_INT32, 3, &source->face_count);
    input->normals = ss_py_optional_array(request, "normals", NPY_FLOAT32, 3, count);
    input->is_faint = ss_py_optional_array(request, "is_faint", NPY_BOOL, 1, count);
    input->head = ss_py_optional_array(request, "head", NPY_FLOAT32, 3, &(size_t){1});
    input->added = ss_py_array(request, "add", NPY_FLOAT32, 3, &input->added_count);
    input->removed = ss_py_array(request, "remove", NPY_FLOAT32, 3, &input->removed_count);
}

static ss_status find_rig(ss_job *job, ss_arena *arena, void *state) {
    rigging *work = state;
    return ss_auto_rig(job, arena, &work->input, &work->rig);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const rigging *work = state;
    const ss_autorig *rig = &work->rig;
    const size_t count = rig->joint_count, samples = rig->sample_count;
    PyObject *found = SS_PY_RESULTS(
        arena, {"extremities", rig->extremities, NPY_FLOAT32, rig->extremity_count, 3},
        {"joints", rig->joints, NPY_FLOAT32, count, 3}, {"tips", rig->tips, NPY_FLOAT32, count, 3},
        {"axes", rig->axes, NPY_FLOAT32, count, 9}, {"parents", rig->parents, NPY_INT32, count, 0},
        {"parts", rig->parts, NPY_INT32, count, 0}, {"sides", rig->sides, NPY_INT32, count, 0},
        {"fused_to", rig->fused_to, NPY_INT32, count, 0},
        {"labels", rig->labels, NPY_INT32, work->input.source.vertex_count, 0},
        {"is_known", rig->is_known, NPY_BOOL, work->input.added_count, 0});
    PyObject *landmarks = SS_PY_RESULTS(arena, {"positions", rig->samples, NPY_FLOAT32, samples, 3},
                                        {"normals", rig->sample_normals, NPY_FLOAT32, samples, 3},
                                        {"labels", rig->sample_labels, NPY_INT32, samples, 0},
                                        {"margins", rig->sample_margins, NPY_FLOAT32, samples, 0});
    return Py_BuildValue("{sNsNsisfsfsds(fff)}", "arrays", found, "landmarks", landmarks, "kind",
                         (int)rig->kind, "one_sidedness", rig->one_sidedness, "loose", rig->loose,
                         "spacing", rig->spacing, "head", rig->head.x, rig->head.y, rig->head.z);
}

const ss_py_job_kind ss_py_auto_rig = {"auto-rig", sizeof(rigging), read_input, find_rig,
                                       results_of};
