#include "python/bake.h"

#include "python/model.h"

void ss_py_read_image(ss_py_record record, const char *name, ss_image *image) {
    PyObject *array = ss_py_field(record, name).object;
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

// The number of dimensions tells an image from colours and from labels.
void ss_py_read_map(ss_py_record request, const char *name, size_t count, ss_map *map) {
    PyObject *array = ss_py_field(request, name).object;
    const int dimensions = PyArray_Check(array) ? PyArray_NDIM((PyArrayObject *)array) : 3;
    if (dimensions == 1)
        map->vertex_labels = ss_py_input(array, name, NPY_INT32, 1, &count);
    else if (dimensions == 2)
        map->vertex_colors = ss_py_input(array, name, NPY_UINT8, 4, &count);
    else
        ss_py_read_image(request, name, &map->image);
}

void ss_py_read_weighted_surface(ss_py_record request, ss_weighted_surface *weighted) {
    const ss_py_record record = ss_py_field(request, "weighted");
    weighted->block_count = ss_py_count(record, "block_count");
    ss_py_read_weight_table(ss_py_field(record, "table"), &weighted->table);
    weighted->vertices =
        ss_py_optional_array(record, "vertices", NPY_FLOAT32, 3, &weighted->table.point_count);
    if (!weighted->vertices) return;
    weighted->triangle_count = SS_ANY_ROWS;
    weighted->triangles = ss_py_array(record, "triangles", NPY_INT32, 3, &weighted->triangle_count);
}

PyObject *ss_py_baked(ss_arena *arena, const ss_baked *baked, const char *name, PyObject *further) {
    const ss_structure *structure = &baked->structure;
    const ss_blocks *blocks = &baked->blocks;
    const ss_features *dots = &baked->features;
    const size_t count = baked->count, soft = structure->soft_count;
    PyObject *samples = SS_PY_RESULTS(arena, {"positions", baked->positions, NPY_FLOAT32, count, 3},
                                      {"normals", baked->normals, NPY_FLOAT32, count, 3},
                                      {"radii", baked->radii, NPY_FLOAT32, count, 0},
                                      {"colors", baked->colors, NPY_UINT8, count, 3},
                                      {"labels", baked->labels, NPY_INT32, count, 0},
                                      {"sources", baked->sources, NPY_INT32, count, 0});
    PyObject *regions =
        SS_PY_RESULTS(arena, {"ids", blocks->ids, NPY_INT32, blocks->count, 0},
                      {"paint", blocks->blocks, NPY_UINT8, blocks->count, sizeof(ss_block)},
                      {"centers", structure->centers, NPY_FLOAT32, blocks->count, 3},
                      {"neighbors", structure->neighbors, NPY_INT32, structure->neighbor_count, 2});
    PyObject *features =
        SS_PY_RESULTS(arena, {"positions", dots->positions, NPY_FLOAT32, dots->count, 3},
                      {"block", dots->blocks, NPY_INT32, dots->count, 0},
                      {"grid", dots->places, NPY_INT32, dots->count, 3});
    PyObject *blend =
        SS_PY_RESULTS(arena, {"blocks", structure->blend.blocks, NPY_INT32, soft, SS_INFLUENCES},
                      {"weights", structure->blend.weights, NPY_FLOAT32, soft, SS_INFLUENCES});
    PyObject *links = SS_PY_RESULTS(
        arena, {"triangles", structure->links.triangles, NPY_INT32, structure->links.count, 3},
        {"chords", structure->links.chords, NPY_INT32, soft, 4});
    PyObject *cage =
        SS_PY_RESULTS(arena, {"faces", dots->faces, NPY_INT32, dots->face_count, 4},
                      {"corners", structure->cage.corners, NPY_INT32, structure->cage.count, 3},
                      {"weights", structure->cage.weights, NPY_FLOAT32, structure->cage.count, 3});
    return Py_BuildValue(
        "{sdsisNsNsNsNsNsNsNs{snsnsnsnsn}}", "spacing", baked->spacing, "cage_rounds",
        structure->cage.rounds, "samples", samples, "regions", regions, "features", features,
        "blend", blend, "links", links, "cage", cage, name, further, "merges", "stray_surfels",
        (Py_ssize_t)blocks->stray_samples, "stray_colors", (Py_ssize_t)blocks->stray_colors,
        "small_blocks", (Py_ssize_t)blocks->merged_blocks, "dots_on_soft",
        (Py_ssize_t)dots->on_soft, "dots_off_surface", (Py_ssize_t)dots->off_surface);
}
