// Meshes that are embedded in a model.
#include "python/jobs.h"
#include "python/model.h"

#include "cloud/bake.h"
#include "embedding/embedding.h"

typedef struct {
    ss_gaussian_model model;
    ss_embedded_source source; // with no faces for a cloud
    ss_embedding made;
} embedding;

static void read_input(ss_arena *Py_UNUSED(arena), ss_py_record model, void *state) {
    embedding *work = state;
    ss_embedded_source *source = &work->source;
    (void)ss_py_read_model(model, &work->model);
    const ss_py_record kept = ss_py_field(model, "_source");
    source->vertex_count = source->face_count = SS_ANY_ROWS;
    source->vertices = ss_py_array(kept, "vertices", NPY_FLOAT32, 3, &source->vertex_count);
    source->faces = ss_py_array(kept, "faces", NPY_INT32, 3, &source->face_count);
    source->surfel_faces =
        ss_py_array(kept, "surfel_faces", NPY_INT32, 1, &work->model.discs.surfel_count);
}

static ss_status embed(ss_job *job, ss_arena *arena, void *state) {
    embedding *work = state;
    const ss_model *model = &work->model.discs;
    if (work->source.faces) return ss_embed_mesh(job, arena, model, &work->source, &work->made);
    const ss_cloud_input cloud = {
        .count = model->surfel_count, .positions = model->positions, .normals = model->normals};
    return ss_triangulate_blocks(job, arena, &cloud, model->block, &work->made.pieces,
                                 &work->made.piece_count);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    const ss_embedding *made = &((embedding *)state)->made;
    return SS_PY_RESULTS(
        arena, {"points", made->points, NPY_FLOAT32, made->point_count, 3},
        {"seeds", made->seeds, NPY_INT32, made->point_count, 0},
        {"blocks", made->blocks, NPY_INT32, made->point_count, 0},
        {"is_divided", made->is_divided, NPY_BOOL, ((embedding *)state)->source.face_count, 0},
        {"pieces", made->pieces, NPY_INT32, made->piece_count, 3},
        {"origins", made->origins, NPY_INT32, made->piece_count, 0},
        {"shares", made->shares, NPY_FLOAT32, made->piece_count, 9});
}

const ss_py_job_kind ss_py_embed = {"embedding", sizeof(embedding), read_input, embed, results_of};

static PyObject *make_stencils(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *point_array, *seed_array;
    if (!PyArg_ParseTuple(arguments, "OOO", &object, &point_array, &seed_array)) return NULL;
    const ss_py_record record = ss_py_open(object);
    ss_gaussian_model model;
    (void)ss_py_read_model(record, &model);
    size_t count = SS_ANY_ROWS;
    const vec3s *points = ss_py_input(point_array, "points", NPY_FLOAT32, 3, &count);
    const uint32_t *seeds = ss_py_input(seed_array, "seeds", NPY_INT32, 1, &count);
    SS_SCRATCH(arena);
    ss_stencil *stencils = NULL;
    ss_py_call call;
    SS_PY_RUN(&call,
              ss_make_stencils(&call.job, arena, &model.discs, points, seeds, count, &stencils));
    Py_XDECREF(record.kept);
    return ss_py_adopt(arena, stencils, NPY_INT32, count, sizeof *stencils / sizeof(int32_t));
}

static ss_stencil_warp read_warp(ss_py_record record, ss_model *model, size_t count) {
    ss_stencil_warp warp = {.is_flat = ss_py_count(record, "is_flat")};
    ss_py_read_warp(ss_py_field(record, "warp"), model);
    warp.faces = ss_py_array(record, "faces", NPY_INT32, 1, &count);
    warp.shares = ss_py_array(record, "shares", NPY_FLOAT32, 3, &count);
    warp.shifts = ss_py_array(record, "shifts", NPY_FLOAT32, 3, &model->warp.point_count);
    warp.warped = ss_py_array(record, "warped", NPY_FLOAT32, 3, &model->soft_count);
    return warp;
}

static PyObject *apply_stencils(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object, *stencil_array, *soft, *transforms, *carried, *warping = Py_None;
    if (!PyArg_ParseTuple(arguments, "OOOOO|O", &object, &stencil_array, &soft, &transforms,
                          &carried, &warping))
        return NULL;
    const ss_py_record record = ss_py_open(object);
    ss_gaussian_model model;
    (void)ss_py_read_model(record, &model);
    size_t count = SS_ANY_ROWS;
    const ss_stencil *stencils = ss_py_input(stencil_array, "stencils", NPY_INT32,
                                             sizeof *stencils / sizeof(int32_t), &count);
    ss_stencil_pose pose = {
        .soft = ss_py_input(soft, "soft", NPY_FLOAT32, 3, &model.discs.soft_count),
        .transforms =
            ss_py_input(transforms, "transforms", NPY_FLOAT64, 16, &model.discs.block_count),
        .positions = ss_py_output(carried, "carried", NPY_FLOAT32, 12, &count)};
    pose.normal_maps = pose.positions ? pose.positions + count : NULL;
    ss_py_call call;
    SS_PY_RUN(&call, ss_apply_stencils(&call.job, &model.discs, stencils, count, &pose));
    if (warping != Py_None) {
        const ss_stencil_warp warp =
            read_warp((ss_py_record){warping, record.kept}, &model.discs, count);
        SS_PY_RUN(&call, ss_warp_stencils(&call.job, &model.discs, stencils, count, &warp, &pose));
    }
    return ss_py_done(record.kept);
}

PyMethodDef ss_py_embedding[] = {
    {"make_stencils", make_stencils, METH_VARARGS, NULL},
    {"apply_stencils", apply_stencils, METH_VARARGS, NULL},
    {0},
};
