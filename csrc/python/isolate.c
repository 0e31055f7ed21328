// Finding a capture's subject, as a job.
#include "python/jobs.h"

#include "isolate/isolate.h"

typedef struct {
    ss_isolate_input input;
    ss_isolated found;
} isolating;

static void read_input(ss_arena *Py_UNUSED(arena), ss_py_record request, void *state) {
    ss_isolate_input *input = &((isolating *)state)->input;
    size_t *count = &input->count;
    *count = SS_ANY_ROWS;
    input->positions = ss_py_array(request, "positions", NPY_FLOAT32, 3, count);
    input->colors = ss_py_optional_array(request, "colors", NPY_UINT8, 3, count);
    input->scales = ss_py_optional_array(request, "scales", NPY_FLOAT32, 3, count);
    input->opacity = ss_py_optional_array(request, "opacity", NPY_FLOAT32, 1, count);
    input->is_faint = ss_py_optional_array(request, "is_faint", NPY_BOOL, 1, count);
    input->at = ss_py_optional_array(request, "at", NPY_FLOAT32, 3, &(size_t){1});
    const vec3s *up = ss_py_optional_array(request, "up", NPY_FLOAT32, 3, &(size_t){1});
    if (up) input->up = *up;
}

static ss_status find_subject(ss_job *job, ss_arena *arena, void *state) {
    isolating *work = state;
    return ss_isolate(job, arena, &work->input, &work->found);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const isolating *work = state;
    const ss_isolated *found = &work->found;
    return Py_BuildValue("{sNs(fffd)si}", "subject",
                         ss_py_adopt(arena, found->is_subject, NPY_BOOL, work->input.count, 0),
                         "floor", found->up.x, found->up.y, found->up.z, found->floor, "has_rival",
                         found->has_rival);
}

const ss_py_job_kind ss_py_isolate = {"isolate", sizeof(isolating), read_input, find_subject,
                                      results_of};
