#include "python/record.h"

ss_py_record ss_py_open(PyObject *object) {
    return (ss_py_record){object, PyErr_Occurred() ? NULL : PyList_New(0)};
}

static bool is_readable(ss_py_record record) {
    return !PyErr_Occurred() && !ss_py_is_none(record);
}

// Takes the reference to `value`, which may be NULL.
static ss_py_record keep(ss_py_record parent, PyObject *value) {
    const bool is_kept = value && PyList_Append(parent.kept, value) == 0;
    Py_XDECREF(value);
    return (ss_py_record){is_kept ? value : Py_None, parent.kept};
}

ss_py_record ss_py_field(ss_py_record record, const char *name) {
    return keep(record, is_readable(record) ? PyObject_GetAttrString(record.object, name) : NULL);
}

ss_py_record ss_py_entry(ss_py_record mapping, const char *key) {
    return keep(mapping,
                is_readable(mapping) ? PyMapping_GetItemString(mapping.object, key) : NULL);
}

ss_py_record ss_py_item(ss_py_record sequence, size_t index) {
    return keep(sequence, is_readable(sequence)
                              ? PySequence_GetItem(sequence.object, (Py_ssize_t)index)
                              : NULL);
}

void *ss_py_items(ss_arena *arena, ss_py_record sequence, size_t size, size_t *count) {
    const Py_ssize_t length = PyErr_Occurred() ? -1 : PySequence_Size(sequence.object);
    void *items = length < 0 ? NULL : ss_arena_alloc(arena, (size_t)length, size);
    if (!items && length >= 0) PyErr_NoMemory();
    *count = items ? (size_t)length : 0;
    return items;
}

double ss_py_number(ss_py_record record, const char *name) {
    const ss_py_record field = ss_py_field(record, name);
    return is_readable(field) ? PyFloat_AsDouble(field.object) : 0;
}

size_t ss_py_count(ss_py_record record, const char *name) {
    const ss_py_record field = ss_py_field(record, name);
    // NumPy's integers count too.
    const ss_py_record whole =
        keep(field, is_readable(field) ? PyNumber_Index(field.object) : NULL);
    const size_t count = is_readable(whole) ? PyLong_AsSize_t(whole.object) : 0;
    return PyErr_Occurred() ? 0 : count;
}

bool ss_py_text_is(ss_py_record record, const char *name, const char *text) {
    const ss_py_record field = ss_py_field(record, name);
    return is_readable(field) && PyUnicode_Check(field.object) &&
           PyUnicode_CompareWithASCIIString(field.object, text) == 0;
}

static void *no_array(size_t *rows) {
    if (*rows == SS_ANY_ROWS) *rows = 0;
    return NULL;
}

const void *ss_py_array(ss_py_record record, const char *name, int type, size_t columns,
                        size_t *rows) {
    if (!is_readable(record)) return no_array(rows);
    return ss_py_input(ss_py_field(record, name).object, name, type, columns, rows);
}

const void *ss_py_optional_array(ss_py_record record, const char *name, int type, size_t columns,
                                 size_t *rows) {
    const ss_py_record field = ss_py_field(record, name);
    return is_readable(field) ? ss_py_input(field.object, name, type, columns, rows)
                              : no_array(rows);
}

void *ss_py_output_array(ss_py_record record, const char *name, int type, size_t columns,
                         size_t *rows) {
    if (!is_readable(record)) return no_array(rows);
    return ss_py_output(ss_py_field(record, name).object, name, type, columns, rows);
}

static PyObject *result_array(ss_arena *arena, const ss_py_result *result) {
    npy_intp empty[2] = {0, (npy_intp)result->columns};
    PyObject *array =
        result->memory
            ? ss_py_adopt(arena, result->memory, result->type, result->rows, result->columns)
            : PyArray_SimpleNew(result->columns ? 2 : 1, empty, result->type);
    if (array) PyArray_CLEARFLAGS((PyArrayObject *)array, NPY_ARRAY_WRITEABLE);
    return array;
}

PyObject *ss_py_results(ss_arena *arena, const ss_py_result *arrays) {
    PyObject *dict = PyErr_Occurred() ? NULL : PyDict_New();
    for (const ss_py_result *result = arrays; dict && result->name; result++) {
        PyObject *array = result_array(arena, result);
        if (!array || PyDict_SetItemString(dict, result->name, array) < 0) Py_CLEAR(dict);
        Py_XDECREF(array);
    }
    return dict;
}
