// Maps that are painted from labels on a mesh.
#include "python/binding.h"

#include "paint/label_map.h"

static ss_source read_triangles(PyObject *vertices, PyObject *faces) {
    ss_source source = {.vertex_count = SS_ANY_ROWS, .face_count = SS_ANY_ROWS};
    source.vertices = ss_py_input(vertices, "vertices", NPY_FLOAT32, 3, &source.vertex_count);
    source.faces = ss_py_input(faces, "faces", NPY_INT32, 3, &source.face_count);
    return source;
}

static PyObject *paint_label_map(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vertices, *faces, *uvs, *labels, *weights, *image;
    double gap;
    int by_corner;
    unsigned char width;
    unsigned short side;
    if (!PyArg_ParseTuple(arguments, "OOOOObpdHO", &vertices, &faces, &uvs, &labels, &weights,
                          &width, &by_corner, &gap, &side, &image))
        return NULL;
    size_t size = side;
    ss_source source = read_triangles(vertices, faces);
    source.uvs = (ss_attribute){ss_py_input(uvs, "uvs", NPY_FLOAT32, 6, &source.face_count), true};
    ss_label_weights zones = {.source = &source, .width = width, .by_corner = by_corner};
    size_t rows = by_corner ? 3 * source.face_count : source.vertex_count;
    zones.labels = ss_py_input(labels, "labels", NPY_INT32, width, &rows);
    zones.weights = ss_py_input(weights, "weights", NPY_FLOAT32, width, &rows);
    int32_t *texels = ss_py_output(image, "image", NPY_INT32, side, &size);
    ss_py_call call;
    SS_PY_RUN(&call, ss_paint_label_map(&call.job, &zones, gap, size, texels));
    return ss_py_done(NULL);
}

static PyObject *loose_parts(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vertices, *faces, *array;
    if (!PyArg_ParseTuple(arguments, "OOO", &vertices, &faces, &array)) return NULL;
    ss_source source = read_triangles(vertices, faces);
    int32_t *parts = ss_py_output(array, "parts", NPY_INT32, 1, &source.face_count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_loose_parts(&call.job, &source, parts));
    return ss_py_done(NULL);
}

PyMethodDef ss_py_label_maps[] = {
    {"paint_label_map", paint_label_map, METH_VARARGS, NULL},
    {"loose_parts", loose_parts, METH_VARARGS, NULL},
    {0},
};
