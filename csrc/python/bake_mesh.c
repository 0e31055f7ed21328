// The assembling line of meshes.
#include "python/bake.h"

#include "bake/landmarks.h"

#include <string.h>

typedef struct {
    ss_bake_input input;
    struct ss_landmarks landmarks;
    ss_baked baked;
} mesh_bake;

static ss_attribute read_attribute(ss_py_record mesh, const ss_source *source, const char *name,
                                   int type, size_t columns) {
    PyObject *array = ss_py_field(mesh, name).object;
    const bool by_corner = PyArray_Check(array) && PyArray_NDIM((PyArrayObject *)array) == 3;
    size_t rows = by_corner ? 3 * source->face_count : source->vertex_count;
    return (ss_attribute){ss_py_optional(array, name, type, columns, &rows), by_corner};
}

static void read_texture_map(ss_py_record record, ss_texture_map *map) {
    const uint8_t *wrap = ss_py_array(record, "wrap", NPY_UINT8, 2, &(size_t){1});
    const float *uv_transform = ss_py_array(record, "uv_transform", NPY_FLOAT32, 6, &(size_t){1});
    if (!wrap || !uv_transform) return;
    memcpy(map->uv_transform, uv_transform, sizeof map->uv_transform);
    map->wrap[0] = wrap[0];
    map->wrap[1] = wrap[1];
    ss_py_read_image(record, "pixels", &map->image);
}

static void read_material(ss_py_record record, ss_material *material) {
    const uint8_t *color = ss_py_array(record, "color", NPY_UINT8, 3, &(size_t){1});
    const float *emission = ss_py_array(record, "emission", NPY_FLOAT32, 3, &(size_t){1});
    if (!color || !emission) return;
    memcpy(material->color, color, sizeof material->color);
    memcpy(material->emission, emission, sizeof material->emission);
    read_texture_map(ss_py_field(record, "texture"), &material->texture);
    read_texture_map(ss_py_field(record, "emission_texture"), &material->emission_texture);
    read_texture_map(ss_py_field(record, "alpha"), &material->alpha);
    material->cutoff = (float)ss_py_number(record, "cutoff");
    material->single_sided = ss_py_count(record, "single_sided");
}

void ss_py_read_mesh(ss_arena *arena, ss_py_record request, ss_source *source) {
    const ss_py_record mesh = ss_py_field(request, "source");
    source->vertex_count = source->face_count = SS_ANY_ROWS;
    source->vertices = ss_py_array(mesh, "vertices", NPY_FLOAT32, 3, &source->vertex_count);
    source->faces = ss_py_array(mesh, "faces", NPY_INT32, 3, &source->face_count);
    source->uvs = read_attribute(mesh, source, "uvs", NPY_FLOAT32, 2);
    source->normals = read_attribute(mesh, source, "normals", NPY_FLOAT32, 3);
    source->colors = read_attribute(mesh, source, "colors", NPY_UINT8, 3);
    source->face_materials =
        ss_py_optional_array(mesh, "face_materials", NPY_INT32, 1, &source->face_count);
    const ss_py_record listed = ss_py_field(request, "materials");
    ss_material *materials = ss_py_items(arena, listed, sizeof *materials, &source->material_count);
    source->materials = materials;
    for (size_t m = 0; m < source->material_count; m++)
        read_material(ss_py_item(listed, m), &materials[m]);
}

static void read_landmarks(ss_py_record record, mesh_bake *bake) {
    if (ss_py_is_none(record)) return;
    struct ss_landmarks *own = &bake->landmarks;
    own->count = SS_ANY_ROWS;
    own->spacing = ss_py_number(record, "spacing");
    own->positions = ss_py_array(record, "positions", NPY_FLOAT32, 3, &own->count);
    own->normals = ss_py_array(record, "normals", NPY_FLOAT32, 3, &own->count);
    own->labels = ss_py_array(record, "labels", NPY_INT32, 1, &own->count);
    own->margins = ss_py_array(record, "margins", NPY_FLOAT32, 1, &own->count);
    bake->input.hardness.landmarks = own;
}

static void read_input(ss_arena *arena, ss_py_record request, void *state) {
    ss_bake_input *input = &((mesh_bake *)state)->input;
    ss_py_read_mesh(arena, request, &input->source);
    input->spacing = ss_py_number(request, "spacing");
    input->count = ss_py_number(request, "count");
    input->most_blocks = ss_py_count(request, "most_blocks");
    input->with_weights = ss_py_count(request, "with_weights");
    ss_py_read_map(request, "hardness", input->source.vertex_count, &input->hardness);
    ss_py_read_map(request, "softness", input->source.vertex_count, &input->softness);
    input->hardness.uv_transform =
        ss_py_optional_array(request, "hardness_transform", NPY_FLOAT32, 6, &(size_t){1});
    input->softness.uv_transform =
        ss_py_optional_array(request, "softness_transform", NPY_FLOAT32, 6, &(size_t){1});
    ss_py_read_weighted_surface(request, &input->weighted);
    read_landmarks(ss_py_field(request, "landmarks"), state);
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
    const ss_baked *baked = &((mesh_bake *)state)->baked;
    const ss_left_out *left_out = &baked->left_out;
    return ss_py_baked(arena, baked, "left_out",
                       Py_BuildValue("{snsnsN}", "cut_triangles",
                                     (Py_ssize_t)left_out->cut_triangles, "hull_triangles",
                                     (Py_ssize_t)left_out->hull_triangles, "is_all_cut",
                                     PyBool_FromLong(left_out->is_all_cut)));
}

const ss_py_job_kind ss_py_bake_mesh = {"mesh", sizeof(mesh_bake), read_input, bake_mesh,
                                        results_of};
const ss_py_job_kind ss_py_sample_mesh = {"mesh samples", sizeof(mesh_bake), read_input,
                                          sample_mesh, results_of};
