// The hot loops of reading files, and libzstd, for which Python has no module before 3.14.
#include "python/record.h"

#include "formats/columns.h"
#include "formats/lzf.h"
#include "formats/packed.h"
#include "formats/rotations.h"
#include "formats/text.h"
#include "formats/yuv.h"

#include <zstd.h>

// Fills `unpacked` exactly, so the caller's allocation bounds the work.
static PyObject *zstd_decompress(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *packed, *unpacked;
    if (!PyArg_ParseTuple(arguments, "OO", &packed, &unpacked)) return NULL;
    size_t packed_size = SS_ANY_ROWS, size = SS_ANY_ROWS;
    const void *source = ss_py_input(packed, "packed", NPY_UINT8, 1, &packed_size);
    void *target = ss_py_output(unpacked, "unpacked", NPY_UINT8, 1, &size);
    if (!target) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const size_t written = ZSTD_decompress(target, size, source, packed_size);
    ss_status status = SS_OK;
    if (written != size)
        status = SS_FAIL(&call.job, SS_BAD_INPUT, "the file is damaged or cut short (%s)",
                         ZSTD_isError(written) ? ZSTD_getErrorName(written) : "too little data");
    if (!ss_py_end(&call, status)) return NULL;
    Py_RETURN_NONE;
}

static PyObject *lzf_decompress(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *packed, *unpacked;
    if (!PyArg_ParseTuple(arguments, "OO", &packed, &unpacked)) return NULL;
    size_t packed_size = SS_ANY_ROWS, size = SS_ANY_ROWS;
    const uint8_t *source = ss_py_input(packed, "packed", NPY_UINT8, 1, &packed_size);
    uint8_t *target = ss_py_output(unpacked, "unpacked", NPY_UINT8, 1, &size);
    ss_py_call call;
    SS_PY_RUN(&call, ss_lzf_decompress(&call.job, source, packed_size, target, size));
    return ss_py_done(NULL);
}

static PyObject *all_finite(PyObject *Py_UNUSED(module), PyObject *array) {
    size_t count = SS_ANY_ROWS;
    const float *values = ss_py_input(array, "values", NPY_FLOAT32, 1, &count);
    if (!values) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const bool finite = ss_all_finite(values, count);
    return ss_py_end(&call, SS_OK) ? PyBool_FromLong(finite) : NULL;
}

static PyObject *gather_floats(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *bytes, *offsets, *array;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "OnOO", &bytes, &size, &offsets, &array)) return NULL;
    ss_records records = {.count = SS_ANY_ROWS, .size = size, .columns = SS_ANY_ROWS};
    records.bytes = ss_py_input(bytes, "records", NPY_UINT8, records.size, &records.count);
    records.offsets = ss_py_input(offsets, "offsets", NPY_INT32, 1, &records.columns);
    float *values = ss_py_output(array, "values", NPY_FLOAT32, records.columns, &records.count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_gather_floats(&call.job, &records, values));
    return ss_py_done(NULL);
}

static PyObject *parse_rows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *numeric, *array;
    const char *text;
    Py_ssize_t size;
    ss_text_layout layout = {.columns = SS_ANY_ROWS};
    if (!PyArg_ParseTuple(arguments, "y#ccOO", &text, &size, &layout.delimiter,
                          &layout.decimal_mark, &numeric, &array))
        return NULL;
    layout.numeric = ss_py_input(numeric, "numeric", NPY_UINT8, 1, &layout.columns);
    if (!layout.numeric) return NULL;
    size_t read = 0, room = SS_ANY_ROWS, rows = 0;
    for (size_t column = 0; column < layout.columns; column++)
        read += layout.numeric[column] != 0;
    if (!read) Py_RETURN_NONE;
    double *values = ss_py_output(array, "values", NPY_FLOAT64, read, &room);
    if (!values) return NULL;
    ss_py_call call;
    ss_py_begin(&call, NULL);
    const bool is_plain = ss_parse_rows(text, size, &layout, values, room, &rows);
    if (!ss_py_end(&call, SS_OK)) return NULL;
    return is_plain ? PyLong_FromSize_t(rows) : Py_NewRef(Py_None);
}

// Reads a GaussianArrays.
static ss_unpacked read_unpacked(ss_py_record made) {
    ss_unpacked out = {.count = SS_ANY_ROWS, .terms = (uint8_t)ss_py_count(made, "terms")};
    out.positions = ss_py_output_array(made, "positions", NPY_FLOAT32, 3, &out.count);
    out.scales = ss_py_output_array(made, "scales", NPY_FLOAT32, 3, &out.count);
    out.rotations = ss_py_output_array(made, "rotations", NPY_FLOAT32, 4, &out.count);
    out.opacity = ss_py_output_array(made, "opacity", NPY_FLOAT32, 1, &out.count);
    out.harmonics = ss_py_output_array(made, "harmonics", NPY_FLOAT32, 3 * out.terms, &out.count);
    return out;
}

static const void *exactly(PyObject *array, const char *name, int type, size_t count) {
    return ss_py_input(array, name, type, 1, &count);
}

static PyObject *unpack_spz(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *positions, *opacity, *colors, *scales, *rotations, *rest, *signs[3], *object;
    ss_spz file = {0};
    unsigned char rest_size;
    if (!PyArg_ParseTuple(arguments, "iib(OOOOOO)(OOO)O", &file.version, &file.fractional_bits,
                          &rest_size, &positions, &opacity, &colors, &scales, &rotations, &rest,
                          &signs[0], &signs[1], &signs[2], &object))
        return NULL;
    const ss_py_record made = ss_py_open(object);
    const ss_unpacked out = read_unpacked(made);
    const size_t count = out.count;
    file.positions =
        exactly(positions, "positions", NPY_UINT8, count * ss_spz_position_size(file.version));
    file.opacity = exactly(opacity, "opacity", NPY_UINT8, count);
    file.colors = exactly(colors, "colors", NPY_UINT8, 3 * count);
    file.scales = exactly(scales, "scales", NPY_UINT8, 3 * count);
    file.rotations =
        exactly(rotations, "rotations", NPY_UINT8, count * ss_spz_rotation_size(file.version));
    file.rest_size = rest_size;
    file.rest = exactly(rest, "rest", NPY_UINT8, count * rest_size);
    file.position_signs = exactly(signs[0], "signs", NPY_FLOAT32, 3);
    file.rotation_signs = exactly(signs[1], "signs", NPY_FLOAT32, 4);
    file.rest_signs = exactly(signs[2], "signs", NPY_FLOAT32, 3 * out.terms - 3);
    ss_py_call call;
    SS_PY_RUN(&call, ss_unpack_spz(&call.job, &file, &out));
    return ss_py_done(made.kept);
}

static PyObject *unpack_chunked(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *words, *bounds, *rest, *order, *object;
    unsigned char rest_size;
    if (!PyArg_ParseTuple(arguments, "OOObOO", &words, &bounds, &rest, &rest_size, &order, &object))
        return NULL;
    const ss_py_record made = ss_py_open(object);
    const ss_unpacked out = read_unpacked(made);
    size_t chunks = (out.count + SS_CHUNK_GAUSSIANS - 1) / SS_CHUNK_GAUSSIANS;
    ss_chunked file = {.rest_size = rest_size};
    file.words = exactly(words, "words", NPY_UINT32, 4 * out.count);
    file.bounds = ss_py_input(bounds, "bounds", NPY_FLOAT32, 18, &chunks);
    file.rest = exactly(rest, "rest", NPY_UINT8, out.count * rest_size);
    file.rest_order = exactly(order, "order", NPY_INT32, 3 * out.terms - 3);
    ss_py_call call;
    SS_PY_RUN(&call, ss_unpack_chunked(&call.job, &file, &out));
    return ss_py_done(made.kept);
}

static PyObject *disc_rotations(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *normal_array, *turn_array, *array;
    if (!PyArg_ParseTuple(arguments, "OOO", &normal_array, &turn_array, &array)) return NULL;
    size_t count = SS_ANY_ROWS;
    const float *normals = ss_py_input(normal_array, "normals", NPY_FLOAT32, 3, &count);
    const float *turn = exactly(turn_array, "turn", NPY_FLOAT32, 9);
    float *rotations = ss_py_output(array, "rotations", NPY_FLOAT32, 4, &count);
    ss_py_call call;
    SS_PY_RUN(&call, ss_disc_rotations(&call.job, normals, count, turn, rotations));
    return ss_py_done(NULL);
}

static PyObject *pack_spz_rotations(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *rotation_array, *sign_array, *array;
    if (!PyArg_ParseTuple(arguments, "OOO", &rotation_array, &sign_array, &array)) return NULL;
    size_t count = SS_ANY_ROWS;
    const float *rotations = ss_py_input(rotation_array, "rotations", NPY_FLOAT32, 4, &count);
    const float *signs = exactly(sign_array, "signs", NPY_FLOAT32, 4);
    uint8_t *packed = ss_py_output(array, "packed", NPY_UINT8, 4, &count);
    ss_py_call call;
    SS_PY_RUN(&call, (ss_pack_spz_rotations(rotations, count, signs, packed), SS_OK));
    return ss_py_done(NULL);
}

static PyObject *yuv_from_rgba(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *frame, *result;
    int width;
    if (!PyArg_ParseTuple(arguments, "OiO", &frame, &width, &result)) return NULL;
    if (width < 1) return PyErr_Format(PyExc_ValueError, "a frame cannot be %d wide", width);
    size_t height = SS_ANY_ROWS;
    const uint8_t *rgba = ss_py_input(frame, "frame", NPY_UINT8, 4 * (size_t)width, &height);
    size_t bytes = ss_yuv_bytes((size_t)width, height);
    uint8_t *planes = ss_py_output(result, "planes", NPY_UINT8, 1, &bytes);
    ss_py_call call;
    SS_PY_RUN(&call, (ss_yuv_from_rgba(rgba, (size_t)width, height, planes), SS_OK));
    return ss_py_done(NULL);
}

PyMethodDef ss_py_formats[] = {
    {"yuv_from_rgba", yuv_from_rgba, METH_VARARGS, NULL},
    {"all_finite", all_finite, METH_O, NULL},
    {"disc_rotations", disc_rotations, METH_VARARGS, NULL},
    {"gather_floats", gather_floats, METH_VARARGS, NULL},
    {"pack_spz_rotations", pack_spz_rotations, METH_VARARGS, NULL},
    {"lzf_decompress", lzf_decompress, METH_VARARGS, NULL},
    {"parse_rows", parse_rows, METH_VARARGS, NULL},
    {"unpack_chunked", unpack_chunked, METH_VARARGS, NULL},
    {"unpack_spz", unpack_spz, METH_VARARGS, NULL},
    {"zstd_decompress", zstd_decompress, METH_VARARGS, NULL},
    {0},
};
