// Finds the rows of a binary PLY element, whose lists give each row its own length.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t before;      // bytes of single values since the list before it
    uint32_t length_size; // bytes of its length
    uint32_t item_size;
} ss_ply_list;

typedef struct {
    const ss_ply_list *lists;
    size_t list_count, rows;
    size_t tail; // bytes of single values after the last list
    bool is_big_endian;
} ss_ply_element;

// Writes a run of `rows` lengths for each list, and the rows' size in bytes. Returns false if the
// rows do not fit in `size`.
bool ss_ply_measure(const uint8_t *bytes, size_t size, const ss_ply_element *element,
                    int32_t *lengths, size_t *used);

// Copies out the items of one list, or with `list` at `list_count` all single values, in the file's
// byte order. Returns false unless the rows fit in `size`, and what is copied fills `room` bytes.
bool ss_ply_extract(const uint8_t *bytes, size_t size, const ss_ply_element *element, size_t list,
                    uint8_t *out, size_t room);
