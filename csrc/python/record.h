// Reads Python's records by the names of their fields, and returns results by name.
//
// Every function does nothing once an exception is set, so a run of calls needs one check.
#pragma once

#include "python/binding.h"

typedef struct {
    PyObject *object; // None or NULL reads as if every field were None
    PyObject *kept;   // a list that holds on to all that was read, since fields can be reassigned
} ss_py_record;

// Starts to read. The caller releases `kept` once the core is done with the arrays.
ss_py_record ss_py_open(PyObject *object);

static inline bool ss_py_is_none(ss_py_record record) {
    return !record.object || record.object == Py_None;
}

// A field, and an entry of a mapping or of a sequence.
ss_py_record ss_py_field(ss_py_record record, const char *name);
ss_py_record ss_py_entry(ss_py_record mapping, const char *key);
ss_py_record ss_py_item(ss_py_record sequence, size_t index);

// Zeroed room in `arena` for an item of `size` bytes for each of the sequence's. With an exception
// set, `count` is zero.
void *ss_py_items(ss_arena *arena, ss_py_record sequence, size_t size, size_t *count);

// Zero for None.
double ss_py_number(ss_py_record record, const char *name);
size_t ss_py_count(ss_py_record record, const char *name);
bool ss_py_text_is(ss_py_record record, const char *name, const char *text);

// As ss_py_input, ss_py_optional and ss_py_output. A record that is None gives NULL, and no rows
// unless their number is known.
const void *ss_py_array(ss_py_record record, const char *name, int type, size_t columns,
                        size_t *rows);
const void *ss_py_optional_array(ss_py_record record, const char *name, int type, size_t columns,
                                 size_t *rows);
void *ss_py_output_array(ss_py_record record, const char *name, int type, size_t columns,
                         size_t *rows);

// Zero columns give a 1-D array, and NULL memory one with no rows.
typedef struct {
    const char *name;
    void *memory;
    int type;
    size_t rows, columns;
} ss_py_result;

// Takes the arrays out of `arena`, up to one with no name, and returns them read-only in a dict.
PyObject *ss_py_results(ss_arena *arena, const ss_py_result *arrays);
#define SS_PY_RESULTS(arena, ...) ss_py_results(arena, (ss_py_result[]){__VA_ARGS__, {0}})
