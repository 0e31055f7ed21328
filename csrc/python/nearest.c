// The nearest places on a mesh, and the nearest points of a cloud.
#include "python/binding.h"

#include "formats/columns.h"
#include "geometry/kdtree.h"
#include "geometry/nearest.h"

static PyObject *nearest_on_mesh(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vertices, *triangles, *points, *found_array, *weights_array;
    int along_normals = 0;
    if (!PyArg_ParseTuple(arguments, "OOOOO|p", &vertices, &triangles, &points, &found_array,
                          &weights_array, &along_normals))
        return NULL;
    ss_nearest_input in;
    in.vertex_count = in.triangle_count = in.point_count = SS_ANY_ROWS;
    in.vertices = ss_py_input(vertices, "vertices", NPY_FLOAT, 3, &in.vertex_count);
    in.triangles = ss_py_input(triangles, "triangles", NPY_INT32, 3, &in.triangle_count);
    in.points = ss_py_input(points, "points", NPY_FLOAT, 3, &in.point_count);
    int32_t *found = ss_py_output(found_array, "found", NPY_INT32, 1, &in.point_count);
    float *weights = ss_py_output(weights_array, "weights", NPY_FLOAT, 3, &in.point_count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_nearest_on_mesh(&call.job, &in, found, weights));
    if (along_normals) SS_PY_RUN(&call, ss_project_along_normals(&call.job, &in, found, weights));
    return ss_py_done(NULL);
}

typedef struct {
    size_t point_count, query_count, k;
    const vec3s *points, *queries;
    uint32_t *ids;
    float *distances;
} cloud_search;

static ss_status search_cloud(ss_job *job, ss_arena *arena, cloud_search *cloud) {
    if (cloud->point_count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are more than %d points", INT32_MAX);
    if (!ss_all_finite((const float *)cloud->points, 3 * cloud->point_count) ||
        !ss_all_finite((const float *)cloud->queries, 3 * cloud->query_count))
        return SS_FAIL(job, SS_BAD_INPUT, "the points or queries hold NaN or infinite values");
    ss_kdtree tree;
    SS_ALLOC(arena, cloud->ids, cloud->query_count * cloud->k);
    SS_ALLOC(arena, cloud->distances, cloud->query_count * cloud->k);
    SS_TRY(ss_kdtree_of(arena, cloud->points, NULL, cloud->point_count, &tree));
    return ss_kdtree_neighbors(job, &tree, cloud->queries, cloud->query_count, cloud->k, cloud->ids,
                               cloud->distances);
}

static PyObject *nearest_points(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *points, *queries;
    short k;
    if (!PyArg_ParseTuple(arguments, "OOh", &points, &queries, &k)) return NULL;
    cloud_search cloud = {
        .point_count = SS_ANY_ROWS, .query_count = SS_ANY_ROWS, .k = k < 0 ? 0 : (size_t)k};
    cloud.points = ss_py_input(points, "points", NPY_FLOAT, 3, &cloud.point_count);
    cloud.queries = ss_py_input(queries, "queries", NPY_FLOAT, 3, &cloud.query_count);
    SS_SCRATCH(arena);
    ss_py_call call;
    SS_PY_RUN(&call, search_cloud(&call.job, arena, &cloud));
    PyObject *ids = ss_py_adopt(arena, cloud.ids, NPY_INT32, cloud.query_count, cloud.k);
    PyObject *distances =
        ss_py_adopt(arena, cloud.distances, NPY_FLOAT, cloud.query_count, cloud.k);
    return Py_BuildValue("NN", ids, distances);
}

PyMethodDef ss_py_nearest[] = {
    {"nearest_points", nearest_points, METH_VARARGS, NULL},
    {"nearest_on_mesh", nearest_on_mesh, METH_VARARGS, NULL},
    {0},
};
