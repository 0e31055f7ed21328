// Copies float columns out of interleaved records, and checks floats for NaN, in parallel.
#include "formats/columns.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <stdatomic.h>
#include <string.h>

// Each thread fills pages of its own, since clearing them is much of the work.
enum { RECORDS_AT_ONCE = 8192, VALUES_AT_ONCE = 1 << 17 };

typedef struct {
    const ss_records *records;
    float *values;
} gathering;

static void gather(void *context, size_t begin, size_t end) {
    const gathering *work = context;
    const ss_records records = *work->records;
    const int32_t *offsets = records.offsets;
    // Positions and triangles, for which a copy of a known size is several times as fast.
    if (records.columns == 3 && offsets[1] - offsets[0] == 4 && offsets[2] - offsets[1] == 4) {
        const uint8_t *first = records.bytes + offsets[0];
        float *values = work->values;
        for (size_t row = begin; row < end; row++)
            memcpy(values + 3 * row, first + row * records.size, 3 * sizeof(float));
        return;
    }
    for (size_t row = begin; row < end; row++) {
        const uint8_t *record = records.bytes + row * records.size;
        float *restrict values = work->values + row * records.columns;
        for (size_t column = 0; column < records.columns; column++)
            memcpy(&values[column], record + offsets[column], sizeof(float));
    }
}

ss_status ss_gather_floats(ss_job *job, const ss_records *records, float *values) {
    for (size_t column = 0; column < records->columns; column++) {
        const int32_t offset = records->offsets[column];
        if (offset < 0 || (size_t)offset + sizeof(float) > records->size)
            return SS_FAIL(job, SS_BAD_INPUT, "a column lies outside its record");
    }
    gathering work = {records, values};
    return ss_parallel_job(job, records->count, RECORDS_AT_ONCE, gather, &work);
}

typedef struct {
    const float *values;
    atomic_bool found;
} search;

static void find_infinite(void *context, size_t begin, size_t end) {
    search *work = context;
    const float *values = work->values;
    // Adding one to an exponent of all ones carries into the sign's place.
    uint32_t carries = 0;
    for (size_t i = begin; i < end; i++)
        carries |= (ss_float_bits(values[i]) & 0x7F800000u) + 0x00800000u;
    if (carries >> 31) work->found = true;
}

bool ss_all_finite(const float *values, size_t count) {
    search work = {values, false};
    ss_parallel_for(count, VALUES_AT_ONCE, find_infinite, &work);
    return !work.found;
}
