// A stable radix sort on the device.
#pragma once

#include "gl/sums.h"

// Starts zeroed.
typedef struct {
    ss_gl_buffer pairs, spare; // Each pair is two words: its key, and a value.
    ss_gl_sums sums;
    size_t count;
} ss_gl_sorter;

// Makes room for `count` pairs, for the caller to fill.
ss_status ss_gl_sorter_reserve(ss_job *job, ss_gl_sorter *sorter, size_t count);

ss_status ss_gl_sort(ss_job *job, const ss_gl_sorter *sorter);

void ss_gl_sorter_delete(ss_gl_sorter *sorter);
