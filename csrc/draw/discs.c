#include "draw/discs.h"

#include "base/arena.h"
#include "base/parallel.h"

enum { RANGE = 1 << 13 };

typedef struct {
    double radius_sum, root_sum;
    size_t faulty; // one more than a surfel that cannot be drawn
} tally;

typedef struct {
    const ss_disc_arrays *arrays;
    tally *tallies;
} survey;

static bool is_finite(vec3s v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

static void tally_range(void *context, size_t begin, size_t end) {
    const survey *task = context;
    const ss_disc_arrays arrays = *task->arrays;
    tally found = {0};
    for (size_t i = begin; i < end && !found.faulty; i++) {
        const float radius = arrays.radii[i];
        if (!is_finite(arrays.positions[i]) || !is_finite(arrays.normals[i]) ||
            !(radius >= 0 && radius < INFINITY))
            found.faulty = i + 1;
        found.radius_sum += radius;
        found.root_sum += sqrtf(radius);
    }
    task->tallies[begin / RANGE] = found;
}

// Of some surfels, the one nearest to zero. A far stray would round all the others' offsets.
static vec3s choose_pivot(const vec3s *positions, size_t count) {
    enum { CANDIDATES = 64 };
    vec3s pivot = count ? positions[count - 1] : (vec3s){0};
    for (size_t i = 0; i < count; i += count / CANDIDATES + 1)
        if (glms_vec3_norm2(positions[i]) < glms_vec3_norm2(pivot)) pivot = positions[i];
    return pivot;
}

ss_status ss_survey_discs(ss_job *job, const ss_disc_arrays *arrays, ss_discs *discs) {
    SS_SCRATCH(scratch);
    survey task = {.arrays = arrays};
    const size_t ranges = ss_range_count(arrays->count, RANGE);
    SS_ALLOC(scratch, task.tallies, ranges);
    SS_TRY(ss_parallel_job(job, arrays->count, RANGE, tally_range, &task));
    tally all = {0};
    for (const tally *found = task.tallies; found < task.tallies + ranges; found++) {
        if (found->faulty)
            return SS_FAIL(job, SS_BAD_INPUT,
                           "surfel %zu cannot be drawn: its position, normal and radius must be "
                           "finite, and its radius not negative",
                           found->faulty - 1);
        all.radius_sum += found->radius_sum;
        all.root_sum += found->root_sum;
    }
    // A mean that neither a few huge discs nor many vanishing ones pull far, and that is
    // continuous.
    const double root = all.root_sum > 0 ? all.radius_sum / all.root_sum : 0;
    *discs = (ss_discs){arrays->count, choose_pivot(arrays->positions, arrays->count),
                        (float)(root * root)};
    return SS_OK;
}
