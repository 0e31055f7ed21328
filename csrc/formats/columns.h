// Passes over the large float arrays of a file, which are too slow on one thread.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

// Records of `size` bytes, with a float at each of `offsets`, which need not be aligned.
typedef struct {
    const uint8_t *bytes;
    size_t count, size;
    const int32_t *offsets;
    size_t columns;
} ss_records;

// Fills `values` with a row for each record.
ss_status ss_gather_floats(ss_job *job, const ss_records *records, float *values);

bool ss_all_finite(const float *values, size_t count);
