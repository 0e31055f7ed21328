// A parallel-for on one shared pool of threads.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

typedef void ss_range_fn(void *context, size_t begin, size_t end);

// Calls `work` once for each range [k * grain, (k + 1) * grain) of [0, count). The ranges do not
// depend on the thread count, so results indexed by `begin / grain` are reproducible.
// Safe from several threads and after a fork; a call that finds the pool busy runs alone.
void ss_parallel_for(size_t count, size_t grain, ss_range_fn *work, void *context);

// The same for long work: the job is polled between batches of ranges.
ss_status ss_parallel_job(ss_job *job, size_t count, size_t grain, ss_range_fn *work,
                          void *context);

static inline size_t ss_least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t ss_range_count(size_t count, size_t grain) {
    return (count + grain - 1) / grain;
}

// Turns what each range counted, in starts[range + 1], into where each starts. Returns the total.
static inline size_t ss_running_sum(size_t *starts, size_t ranges) {
    for (size_t range = 0; range < ranges; range++)
        starts[range + 1] += starts[range];
    return starts[ranges];
}

static inline uint32_t ss_running_sum32(uint32_t *starts, size_t ranges) {
    for (size_t range = 0; range < ranges; range++)
        starts[range + 1] += starts[range];
    return starts[ranges];
}

// Zero means one thread for each processor that the process may use.
void ss_set_threads(int count);
int ss_threads(void);
