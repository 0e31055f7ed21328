// The nearest places on a mesh, and the nearest points of a cloud.
#include "python/binding.h"

#include "geometry/kdtree.h"
#include "geometry/nearest.h"

static PyObject *nearest_on_mesh(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vertices, *triangles, *points, *found_array, *weights_array;
    if (!PyArg_ParseTuple(arguments, "OOOOO", &vertices, &triangles, &points, &found_array,
                          &weights_array))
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
    return ss_py_done(NULL);
}

typedef struct {
    size_t point_count, query_count, k;
    const vec3s *points, *queries;
    uint32_t *ids;
    float *distances;
} cloud_search;

static bool are_finite(const vec3s *points, size_t count) {
    const float *values = (const float *)points;
    int finite = 1;
    for (size_t i = 0; i < 3 * count; i++)
        finite &= fabsf(values[i]) < INFINITY;
    return finite;
}

static ss_status search_cloud(ss_job *job, ss_arena *arena, cloud_search *cloud) {
    if (cloud->point_count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are more than %d points", INT32_MAX);
    if (!are_finite(cloud->points, cloud->point_count) ||
        !are_finite(cloud->queries, cloud->query_count))
        return SS_FAIL(job, SS_BAD_INPUT, "the points or queries hold NaN or infinite values");
    ss_kd_point *points;
    ss_kdtree tree;
    SS_ALLOC(arena, points, cloud->point_count);
    SS_ALLOC(arena, cloud->ids, cloud->query_count * cloud->k);
    SS_ALLOC(arena, cloud->distances, cloud->query_count * cloud->k);
    for (uint32_t i = 0; i < cloud->point_count; i++)
        points[i] = (ss_kd_point){cloud->points[i], i};
    SS_TRY(ss_kdtree_build(arena, points, cloud->point_count, &tree));
    return ss_kdtree_neighbors(job, &tree, cloud->queries, cloud->query_count, cloud->k, cloud->ids,
                               cloud->distances);
}

static PyObject *nearest_points(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *points, *queries, *result = NULL;
    short k;
    if (!PyArg_ParseTuple(arguments, "OOh", &points, &queries, &k)) return NULL;
    cloud_search cloud = {
        .point_count = SS_ANY_ROWS, .query_count = SS_ANY_ROWS, .k = k < 0 ? 0 : (size_t)k};
    cloud.points = ss_py_input(points, "points", NPY_FLOAT, 3, &cloud.point_count);
    cloud.queries = ss_py_input(queries, "queries", NPY_FLOAT, 3, &cloud.query_count);
    if (PyErr_Occurred()) return NULL;
    ss_arena arena = {0};
    ss_py_call call;
    ss_py_begin(&call, NULL);
    if (ss_py_end(&call, search_cloud(&call.job, &arena, &cloud))) {
        PyObject *ids = ss_py_adopt(&arena, cloud.ids, NPY_INT32, cloud.query_count, cloud.k);
        PyObject *distances =
            ss_py_adopt(&arena, cloud.distances, NPY_FLOAT, cloud.query_count, cloud.k);
        result = Py_BuildValue("NN", ids, distances);
    }
    ss_arena_free(&arena);
    return result;
}

PyMethodDef ss_py_nearest[] = {
    {"nearest_points", nearest_points, METH_VARARGS, NULL},
    {"nearest_on_mesh", nearest_on_mesh, METH_VARARGS, NULL},
    {0},
};
