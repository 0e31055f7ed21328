#include "python/model.h"

// Of an array of n + 1 starts, returns n.
static size_t read_starts(ss_py_record record, const char *name, const uint32_t **starts) {
    size_t rows = SS_ANY_ROWS;
    *starts = ss_py_array(record, name, NPY_INT32, 1, &rows);
    if (*starts && rows == 0) PyErr_Format(PyExc_ValueError, "%s must not be empty", name);
    return *starts && rows ? rows - 1 : 0;
}

void ss_py_read_weight_table(ss_py_record record, ss_weight_table *table) {
    table->point_count = read_starts(record, "starts", &table->starts);
    table->entry_count = SS_ANY_ROWS;
    table->blocks = ss_py_array(record, "blocks", NPY_INT32, 1, &table->entry_count);
    table->weights = ss_py_array(record, "weights", NPY_FLOAT32, 1, &table->entry_count);
}

static void read_carrier(ss_py_record record, ss_carrier *carrier) {
    ss_py_read_weight_table(ss_py_field(record, "table"), &carrier->table);
    carrier->points = ss_py_array(record, "points", NPY_FLOAT32, 3, &carrier->table.point_count);
    carrier->scheme = ss_py_text_is(record, "scheme", "loop") ? SS_LOOP : SS_CATMULL_CLARK;
    carrier->linear = ss_py_text_is(record, "blend", "linear");
    ss_polygons *faces = &carrier->faces;
    faces->vertex_count = carrier->table.point_count;
    faces->face_count = read_starts(record, "face_starts", &faces->starts);
    if (!faces->starts || PyErr_Occurred()) return;
    faces->corners =
        ss_py_array(record, "corners", NPY_INT32, 1, &(size_t){faces->starts[faces->face_count]});
}

static void read_cage(ss_py_record cage, ss_py_record features, ss_model *model) {
    model->feature_count = model->cage_face_count = model->riding_count = SS_ANY_ROWS;
    model->feature_positions =
        ss_py_array(features, "positions", NPY_FLOAT32, 3, &model->feature_count);
    model->feature_block = ss_py_array(features, "block", NPY_INT32, 1, &model->feature_count);
    model->cage_faces = ss_py_array(cage, "faces", NPY_INT32, 4, &model->cage_face_count);
    const size_t rounds = ss_py_count(cage, "rounds");
    model->cage_rounds = rounds < INT_MAX ? (int)rounds : INT_MAX;
    model->cage_corners = ss_py_array(cage, "corners", NPY_INT32, 3, &model->riding_count);
    model->cage_weights = ss_py_array(cage, "weights", NPY_FLOAT32, 3, &model->riding_count);
    read_carrier(ss_py_field(cage, "carrier"), &model->carrier);
}

static void read_gaussians(ss_py_record attributes, ss_py_record field, ss_gaussian_model *model) {
    size_t *count = &model->discs.surfel_count;
    model->scales =
        ss_py_input(ss_py_entry(attributes, "scales").object, "scales", NPY_FLOAT32, 3, count);
    model->rotations = ss_py_input(ss_py_entry(attributes, "rotations").object, "rotations",
                                   NPY_FLOAT32, 4, count);
    model->opacity =
        ss_py_input(ss_py_entry(attributes, "opacity").object, "opacity", NPY_FLOAT32, 1, count);
    model->rim_count = SS_ANY_ROWS;
    model->rims = ss_py_array(field, "rims", NPY_INT32, 1, &model->rim_count);
    model->rim_blocks =
        ss_py_array(field, "rim_blocks", NPY_INT32, SS_INFLUENCES, &model->rim_count);
    size_t nodes = model->discs.soft_count + model->rim_count;
    model->levels = ss_py_array(field, "levels", NPY_FLOAT32, SS_INFLUENCES, &nodes);
    model->slopes = ss_py_array(field, "slopes", NPY_FLOAT32, (size_t)3 * SS_INFLUENCES, &nodes);
}

void ss_py_read_warp(ss_py_record record, ss_model *model) {
    if (ss_py_is_none(record)) return;
    ss_warp *warp = &model->warp;
    warp->point_count = warp->face_count = warp->entry_count = SS_ANY_ROWS;
    warp->points = ss_py_array(record, "points", NPY_FLOAT32, 3, &warp->point_count);
    warp->faces = ss_py_array(record, "faces", NPY_INT32, 3, &warp->face_count);
    warp->is_smooth = ss_py_count(record, "is_smooth");
    warp->corners = ss_py_array(record, "corners", NPY_INT32, 3, &model->soft_count);
    warp->weights = ss_py_array(record, "weights", NPY_FLOAT32, 3, &model->soft_count);
    warp->carrier_rows = ss_py_optional_array(record, "carrier_rows", NPY_INT32, 1,
                                              &model->carrier.table.point_count);
    const ss_py_record targets = ss_py_field(record, "targets");
    warp->target_count = read_starts(targets, "starts", &warp->starts);
    warp->rows = ss_py_array(targets, "rows", NPY_INT32, 1, &warp->entry_count);
    warp->offsets = ss_py_array(targets, "offsets", NPY_FLOAT32, 3, &warp->entry_count);
    if (!PyErr_Occurred() && !warp->starts)
        PyErr_SetString(PyExc_ValueError, "the warp lacks its targets");
}

bool ss_py_read_model(ss_py_record record, ss_gaussian_model *model) {
    const ss_py_record surfels = ss_py_field(record, "surfels"),
                       structure = ss_py_field(record, "_structure");
    const ss_py_record blend = ss_py_field(structure, "blend"),
                       links = ss_py_field(structure, "links"),
                       field = ss_py_field(structure, "field");
    *model = (ss_gaussian_model){.discs.spacing = ss_py_number(record, "spacing")};
    ss_model *discs = &model->discs;
    size_t *count = &discs->surfel_count, *soft = &discs->soft_count;
    *count = *soft = discs->block_count = discs->neighbor_count = discs->link_count = SS_ANY_ROWS;
    discs->positions = ss_py_array(surfels, "positions", NPY_FLOAT32, 3, count);
    discs->normals = ss_py_array(surfels, "normals", NPY_FLOAT32, 3, count);
    discs->radii = ss_py_array(surfels, "radii", NPY_FLOAT32, 1, count);
    discs->colors = ss_py_array(surfels, "colors", NPY_UINT8, 3, count);
    discs->block = ss_py_array(surfels, "block", NPY_INT32, 1, count);
    discs->centers =
        ss_py_array(ss_py_field(record, "blocks"), "centers", NPY_FLOAT32, 3, &discs->block_count);
    discs->neighbors = ss_py_array(structure, "neighbors", NPY_INT32, 2, &discs->neighbor_count);
    discs->weight_blocks = ss_py_array(blend, "blocks", NPY_INT32, SS_INFLUENCES, soft);
    discs->weights = ss_py_array(blend, "weights", NPY_FLOAT32, SS_INFLUENCES, soft);
    discs->links = ss_py_array(links, "triangles", NPY_INT32, 3, &discs->link_count);
    discs->chords = ss_py_array(links, "chords", NPY_INT32, 4, soft);
    const bool is_gaussian = ss_py_is_none(links);
    if (is_gaussian)
        read_gaussians(ss_py_field(surfels, "attributes"), field, model);
    else
        read_cage(ss_py_field(structure, "cage"), ss_py_field(record, "features"), discs);
    if (!PyErr_Occurred() && (!discs->weights || !discs->centers || !discs->positions ||
                              (is_gaussian && !model->levels)))
        PyErr_SetString(PyExc_ValueError, "the model lacks a part");
    return is_gaussian;
}
