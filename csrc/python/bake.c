// The assembling line of meshes.
#include "python/lines.h"

#include "bake/landmarks.h"
#include "python/skeleton.h"

static void read_image(PyObject *array, const char *name, ss_image *image) {
    size_t texels = SS_ANY_ROWS;
    image->pixels = ss_py_optional(array, name, NPY_UINT8, 4, &texels);
    if (!image->pixels) return;
    image->height = PyArray_NDIM((PyArrayObject *)array) == 3
                        ? (size_t)PyArray_DIM((PyArrayObject *)array, 0)
                        : 0;
    image->width = image->height ? texels / image->height : 0;
    if (!image->width || texels > INT32_MAX)
        PyErr_Format(PyExc_ValueError, "%s must be an RGBA image of under 2 billion pixels", name);
}

static ss_attribute read_attribute(const ss_source *source, PyObject *array, const char *name,
                                   int type, size_t columns) {
    const bool by_corner = PyArray_Check(array) && PyArray_NDIM((PyArrayObject *)array) == 3;
    size_t rows = by_corner ? 3 * source->face_count : source->vertex_count;
    return (ss_attribute){ss_py_optional(array, name, type, columns, &rows), by_corner};
}

static void read_materials(ss_arena *arena, PyObject *tuple, ss_source *source) {
    if (PyErr_Occurred()) return;
    source->material_count = (size_t)PyTuple_Size(tuple);
    ss_material *materials = ss_arena_alloc(arena, source->material_count, sizeof *materials);
    source->materials = materials;
    if (!materials) PyErr_NoMemory();
    for (size_t m = 0; materials && m < source->material_count && !PyErr_Occurred(); m++) {
        ss_material *material = &materials[m];
        uint8_t *color = material->color, wrap[2];
        float(*uv)[3] = material->uv_transform;
        PyObject *texture;
        if (!PyArg_Parse(PyTuple_GetItem(tuple, (Py_ssize_t)m), "((bbb)O(bb)((fff)(fff)))",
                         &color[0], &color[1], &color[2], &texture, &wrap[0], &wrap[1], &uv[0][0],
                         &uv[0][1], &uv[0][2], &uv[1][0], &uv[1][1], &uv[1][2]))
            return;
        material->wrap[0] = wrap[0];
        material->wrap[1] = wrap[1];
        read_image(texture, "texture", &material->texture);
    }
}

static bool read_source(ss_arena *arena, PyObject *mesh, ss_source *source) {
    PyObject *vertices, *faces, *uvs, *normals, *colors, *materials, *face_materials;
    if (!PyArg_ParseTuple(mesh, "OOOOOO!O", &vertices, &faces, &uvs, &normals, &colors,
                          &PyTuple_Type, &materials, &face_materials))
        return false;
    source->vertex_count = source->face_count = SS_ANY_ROWS;
    source->vertices = ss_py_input(vertices, "vertices", NPY_FLOAT32, 3, &source->vertex_count);
    source->faces = ss_py_input(faces, "faces", NPY_INT32, 3, &source->face_count);
    source->uvs = read_attribute(source, uvs, "uvs", NPY_FLOAT32, 2);
    source->normals = read_attribute(source, normals, "normals", NPY_FLOAT32, 3);
    source->colors = read_attribute(source, colors, "colors", NPY_UINT8, 3);
    source->face_materials =
        ss_py_optional(face_materials, "face_materials", NPY_INT32, 1, &source->face_count);
    read_materials(arena, materials, source);
    return !PyErr_Occurred();
}

// The number of dimensions tells an image from colours and from labels.
void ss_py_read_map(PyObject *array, const char *name, size_t count, ss_map *map) {
    const int dimensions = PyArray_Check(array) ? PyArray_NDIM((PyArrayObject *)array) : 3;
    if (dimensions == 1)
        map->vertex_labels = ss_py_input(array, name, NPY_INT32, 1, &count);
    else if (dimensions == 2)
        map->vertex_colors = ss_py_input(array, name, NPY_UINT8, 4, &count);
    else
        read_image(array, name, &map->image);
}

typedef struct {
    ss_bake_input input;
    struct ss_landmarks landmarks;
    ss_baked baked;
} mesh_bake;

static void read_landmarks(PyObject *tuple, mesh_bake *bake) {
    struct ss_landmarks *own = &bake->landmarks;
    PyObject *positions, *normals, *labels, *margins;
    if (tuple == Py_None || PyErr_Occurred() ||
        !PyArg_Parse(tuple, "(OOOOd)", &positions, &normals, &labels, &margins, &own->spacing))
        return;
    own->count = SS_ANY_ROWS;
    own->positions = ss_py_input(positions, "landmarks", NPY_FLOAT32, 3, &own->count);
    own->normals = ss_py_input(normals, "landmark normals", NPY_FLOAT32, 3, &own->count);
    own->labels = ss_py_input(labels, "landmark labels", NPY_INT32, 1, &own->count);
    own->margins = ss_py_input(margins, "landmark margins", NPY_FLOAT32, 1, &own->count);
    bake->input.hardness.landmarks = own;
}

static bool read_input(ss_arena *arena, PyObject *request, void *state) {
    ss_bake_input *input = &((mesh_bake *)state)->input;
    PyObject *mesh, *hardness, *softness, *weighted, *landmarks;
    unsigned most_blocks;
    int rigged;
    if (!PyArg_Parse(request, "(O!OOddIpOO)", &PyTuple_Type, &mesh, &hardness, &softness,
                     &input->spacing, &input->count, &most_blocks, &rigged, &weighted,
                     &landmarks) ||
        !read_source(arena, mesh, &input->source))
        return false;
    input->most_blocks = most_blocks;
    input->with_weights = rigged;
    ss_py_read_map(hardness, "hardness", input->source.vertex_count, &input->hardness);
    ss_py_read_map(softness, "softness", input->source.vertex_count, &input->softness);
    ss_py_read_weighted_surface(weighted, &input->weighted);
    read_landmarks(landmarks, state);
    return !PyErr_Occurred();
}

static ss_status bake_mesh(ss_job *job, ss_arena *arena, void *state) {
    mesh_bake *bake = state;
    return ss_bake(job, arena, &bake->input, &bake->baked);
}

static ss_status sample_mesh(ss_job *job, ss_arena *arena, void *state) {
    mesh_bake *bake = state;
    return ss_bake_samples(job, arena, &bake->input, &bake->baked);
}

static PyObject *results_of(ss_arena *arena, void *state) {
    return ss_py_baked(arena, &((mesh_bake *)state)->baked);
}

const ss_py_line ss_py_mesh_line = {"mesh", sizeof(mesh_bake), read_input, bake_mesh, results_of};
const ss_py_line ss_py_samples_line = {"mesh samples", sizeof(mesh_bake), read_input, sample_mesh,
                                       results_of};
