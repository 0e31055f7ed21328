// The auto-rig, as a line, so that it can run beside Python too.
#include "python/lines.h"

#include "autorig/autorig.h"

typedef struct {
    ss_autorig_input input;
    ss_autorig rig;
} rigging;

static bool read_input(ss_arena *Py_UNUSED(arena), PyObject *request, void *state) {
    ss_autorig_input *input = &((rigging *)state)->input;
    ss_source *source = &input->source;
    PyObject *places, *faces, *normals, *faint, *head, *added, *removed;
    if (!PyArg_Parse(request, "(OOOOOOO)", &places, &faces, &normals, &faint, &head, &added,
                     &removed))
        return false;
    source->vertex_count = source->face_count = SS_ANY_ROWS;
    input->added_count = input->removed_count = SS_ANY_ROWS;
    source->vertices = ss_py_input(places, "places", NPY_FLOAT32, 3, &source->vertex_count);
    source->faces = ss_py_input(faces, "faces", NPY_INT32, 3, &source->face_count);
    input->normals = ss_py_optional(normals, "normals", NPY_FLOAT32, 3, &source->vertex_count);
    input->is_faint = ss_py_optional(faint, "faint", NPY_BOOL, 1, &source->vertex_count);
    input->head = ss_py_optional(head, "head", NPY_FLOAT32, 3, &(size_t){1});
    input->added = ss_py_input(added, "add", NPY_FLOAT32, 3, &input->added_count);
    input->removed = ss_py_input(removed, "remove", NPY_FLOAT32, 3, &input->removed_count);
    return !PyErr_Occurred();
}

static ss_status find_rig(ss_job *job, ss_arena *arena, void *state) {
    rigging *work = state;
    return ss_auto_rig(job, arena, &work->input, &work->rig);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const rigging *work = state;
    const ss_autorig *rig = &work->rig;
    const ss_py_result arrays[] = {
        {"extremities", rig->extremities, NPY_FLOAT32, rig->extremity_count, 3},
        {"joints", rig->joints, NPY_FLOAT32, rig->joint_count, 3},
        {"tips", rig->tips, NPY_FLOAT32, rig->joint_count, 3},
        {"axes", rig->axes, NPY_FLOAT32, rig->joint_count, 9},
        {"parents", rig->parents, NPY_INT32, rig->joint_count, 0},
        {"parts", rig->parts, NPY_INT32, rig->joint_count, 0},
        {"sides", rig->sides, NPY_INT32, rig->joint_count, 0},
        {"labels", rig->labels, NPY_INT32, work->input.source.vertex_count, 0},
        {"samples", rig->samples, NPY_FLOAT32, rig->sample_count, 3},
        {"sample_normals", rig->sample_normals, NPY_FLOAT32, rig->sample_count, 3},
        {"sample_labels", rig->sample_labels, NPY_INT32, rig->sample_count, 0},
        {"sample_margins", rig->sample_margins, NPY_FLOAT32, rig->sample_count, 0},
        {"is_served", rig->is_known, NPY_BOOL, work->input.added_count, 0},
        {"webs", rig->fused_to, NPY_INT32, rig->joint_count, 0},
    };
    PyObject *results = Py_BuildValue("{sisfsfsds(fff)}", "kind", (int)rig->kind, "one_sidedness",
                                      rig->one_sidedness, "loose", rig->loose, "spacing",
                                      rig->spacing, "head", rig->head.x, rig->head.y, rig->head.z);
    return ss_py_add_results(results, arena, arrays, sizeof arrays / sizeof *arrays);
}

const ss_py_line ss_py_autorig_line = {"auto-rig", sizeof(rigging), read_input, find_rig,
                                       results_of};
