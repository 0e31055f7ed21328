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
    input->colors = ss_py_optional_array(request, "colors", NPY_UINT8, 3, count);
    input->is_left_out = ss_py_optional_array(request, "is_left_out", NPY_BOOL, 1, count);
    input->up = ss_py_optional_array(request, "up", NPY_FLOAT32, 3, &(size_t){1});
    input->has_floor = ss_py_count(request, "has_floor");
    input->kind = (ss_shape_kind)ss_py_count(request, "kind");
    input->needs_figure = ss_py_count(request, "needs_figure");
    input->marks = ss_py_optional_array(request, "marks", NPY_FLOAT32, 3, &(size_t){SS_MARKS});
    const ss_py_record bones = ss_py_field(request, "bones");
    input->joint_count = SS_ANY_ROWS;
    input->joints = ss_py_array(bones, "joints", NPY_FLOAT32, 3, &input->joint_count);
    input->tips = ss_py_array(bones, "tips", NPY_FLOAT32, 3, &input->joint_count);
    input->parents = ss_py_array(bones, "parents", NPY_INT32, 1, &input->joint_count);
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
    const ss_patches *own = &rig->patches;
    const ss_doubts *doubts = &rig->doubts;
    const size_t count = rig->joint_count, samples = rig->sample_count,
                 rows = work->input.source.vertex_count;
    PyObject *found = SS_PY_RESULTS(
        arena, {"extremities", rig->extremities, NPY_FLOAT32, rig->extremity_count, 3},
        {"joints", rig->joints, NPY_FLOAT32, count, 3}, {"tips", rig->tips, NPY_FLOAT32, count, 3},
        {"axes", rig->axes, NPY_FLOAT32, count, 9}, {"parents", rig->parents, NPY_INT32, count, 0},
        {"parts", rig->parts, NPY_INT32, count, 0}, {"sides", rig->sides, NPY_INT32, count, 0},
        {"marks", rig->marks, NPY_FLOAT32, SS_MARKS, 3},
        {"labels", rig->labels, NPY_INT32, rows, 0}, {"ties", rig->ties, NPY_INT32, rows, 2},
        {"is_known", rig->is_known, NPY_BOOL, work->input.added_count, 0});
    PyObject *landmarks = SS_PY_RESULTS(arena, {"positions", rig->samples, NPY_FLOAT32, samples, 3},
                                        {"normals", rig->sample_normals, NPY_FLOAT32, samples, 3},
                                        {"labels", rig->sample_labels, NPY_INT32, samples, 0},
                                        {"margins", rig->sample_margins, NPY_FLOAT32, samples, 0});
    PyObject *patches =
        SS_PY_RESULTS(arena, {"positions", own->positions, NPY_FLOAT32, own->count, 3},
                      {"normals", own->normals, NPY_FLOAT32, own->count, 3},
                      {"colors", own->colors, NPY_UINT8, own->count, 3},
                      {"rows", own->rows, NPY_INT32, own->count, 0},
                      {"labels", own->labels, NPY_INT32, own->count, 0},
                      {"ties", own->ties, NPY_INT32, own->count, 2});
    PyObject *unsure =
        Py_BuildValue("{sfsfsfsfsisfsisfsf}", "oddness", doubts->oddness, "unexplained",
                      doubts->unexplained, "faintest", doubts->faintest, "lead", doubts->lead,
                      "rival", (int)doubts->rival, "facing", doubts->facing, "oddest",
                      doubts->oddest, "one_sidedness", rig->one_sidedness, "loose", rig->loose);
    return Py_BuildValue("{sNsNsNsNsisdsds(fff)s(ffff)}", "arrays", found, "landmarks", landmarks,
                         "patches", patches, "doubts", unsure, "kind", (int)rig->kind, "spacing",
                         rig->spacing, "voxel_size", rig->voxel_size, "head", rig->head.x,
                         rig->head.y, rig->head.z, "floor", rig->up.x, rig->up.y, rig->up.z,
                         rig->floor);
}

const ss_py_job_kind ss_py_auto_rig = {"auto-rig", sizeof(rigging), read_input, find_rig,
                                       results_of};
