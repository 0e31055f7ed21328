#include "draw/gaussians.h"

#include "base/arena.h"
#include "base/parallel.h"

enum { RANGE = 1 << 12 };

typedef struct {
    const ss_gaussian_arrays *arrays;
    size_t *faulty; // for each range, one more than a Gaussian that cannot be drawn
} survey;

static inline bool are_within(const float *values, size_t count, float low, float high) {
    int are = 1;
    for (size_t i = 0; i < count; i++)
        are &= (values[i] >= low) & (values[i] <= high);
    return are;
}

static bool are_sound(const ss_gaussian_arrays *arrays, size_t first, size_t count) {
    bool are = are_within(arrays->positions[first].raw, 3 * count, -FLT_MAX, FLT_MAX) &&
               are_within(arrays->scales[first].raw, 3 * count, 0, FLT_MAX) &&
               are_within(arrays->opacity + first, count, 0, 1) &&
               (arrays->harmonics ? are_within(arrays->harmonics[first * arrays->terms].raw,
                                               3 * arrays->terms * count, -FLT_MAX, FLT_MAX)
                                  : are_within(arrays->turns[first].raw, 4 * count, -1.01F, 1.01F));
    for (size_t i = first; i < first + count; i++) {
        const float *q = arrays->rotations[i].raw;
        const float square = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
        are &= (square > 0) & (square <= FLT_MAX);
    }
    return are;
}

static void survey_range(void *context, size_t begin, size_t end) {
    const survey *task = context;
    if (are_sound(task->arrays, begin, end - begin)) return;
    size_t row = begin;
    while (row + 1 < end && are_sound(task->arrays, row, 1))
        row++;
    task->faulty[begin / RANGE] = row + 1;
}

ss_status ss_survey_gaussians(ss_job *job, const ss_gaussian_arrays *arrays, ss_gaussian_set *set) {
    const size_t terms = arrays->terms;
    if (arrays->harmonics && terms != 1 && terms != 4 && terms != 9 && terms != 16)
        return SS_FAIL(job, SS_BAD_INPUT, "harmonics have 1, 4, 9 or 16 terms, not %zu", terms);
    SS_SCRATCH(scratch);
    survey task = {.arrays = arrays};
    const size_t ranges = ss_range_count(arrays->count, RANGE);
    SS_ALLOC(scratch, task.faulty, ranges);
    SS_TRY(ss_parallel_job(job, arrays->count, RANGE, survey_range, &task));
    for (size_t range = 0; range < ranges; range++)
        if (task.faulty[range])
            return SS_FAIL(job, SS_BAD_INPUT,
                           "Gaussian %zu cannot be drawn: its values must be finite, its scales "
                           "not negative, its rotation not zero, and its opacity from 0 to 1",
                           task.faulty[range] - 1);
    *set = (ss_gaussian_set){arrays->count, !arrays->harmonics};
    return SS_OK;
}

ss_status ss_count_gaussians(ss_job *job, const ss_gaussian_layer *layers, size_t layer_count,
                             size_t *count) {
    *count = 0;
    for (const ss_gaussian_layer *own = layers; own < layers + layer_count; own++) {
        if (own->first > own->rest->count || own->rest->has_turns ||
            (own->soft && (!own->soft->has_turns || (own->soft->count && !own->rest->count))) ||
            own->placement_count < SS_BLOCK_PLACEMENTS)
            return SS_FAIL(job, SS_BAD_INPUT, "the Gaussians and placements do not make a scene");
        *count += own->rest->count - own->first + (own->soft ? own->soft->count : 0);
    }
    return SS_OK;
}
