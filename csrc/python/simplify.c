// Simplifying, as a job. Its request is a _bake.simplify._Request.
#include "python/bake.h"

#include "simplify/simplify.h"

typedef struct {
    ss_simplify_input input;
    ss_proxy proxy;
} simplification;

static void read_input(ss_arena *arena, ss_py_record request, void *state) {
    ss_simplify_input *input = &((simplification *)state)->input;
    input->faces = ss_py_count(request, "faces");
    if (ss_py_count(request, "is_mesh")) {
        ss_py_read_mesh(arena, request, &input->mesh);
        return;
    }
    ss_py_read_points(request, &input->capture);
    size_t *count = &input->capture.count;
    input->opacity = ss_py_optional_array(request, "opacity", NPY_FLOAT32, 1, count);
    input->is_left_out = ss_py_optional_array(request, "is_left_out", NPY_BOOL, 1, count);
    input->up = ss_py_optional_array(request, "up", NPY_FLOAT32, 3, &(size_t){1});
}

static ss_status simplify(ss_job *job, ss_arena *arena, void *state) {
    simplification *work = state;
    return ss_simplify(job, arena, &work->input, &work->proxy);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const ss_proxy *proxy = &((simplification *)state)->proxy;
    const ss_triangles *mesh = &proxy->mesh;
    return SS_PY_RESULTS(arena, {"vertices", mesh->vertices, NPY_FLOAT32, mesh->vertex_count, 3},
                         {"faces", mesh->corners, NPY_INT32, mesh->face_count, 3},
                         {"colors", proxy->colors, NPY_FLOAT32, mesh->vertex_count, 3});
}

const ss_py_job_kind ss_py_simplify = {"simplify", sizeof(simplification), read_input, simplify,
                                       results_of};
