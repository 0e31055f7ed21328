// Bounds runs of discs with boxes, and culls those against a frustum.
#include "detail/boxes.h"

#include "base/parallel.h"
#include "geometry/disc_bounds.h"

typedef struct {
    const vec3s *positions;
    const float *radii;
    const uint32_t *starts;
    ss_box *boxes;
} boxing;

static void box_range(void *context, size_t begin, size_t end) {
    const boxing *task = context;
    for (size_t box = begin; box < end; box++) {
        const ss_disc_bounds bounds =
            ss_bound_discs(task->positions, task->radii, task->starts[box], task->starts[box + 1]);
        task->boxes[box] = (ss_box){bounds.middle, glms_vec3_adds(bounds.half_size, bounds.radius)};
    }
}

ss_status ss_box_discs(ss_job *job, const vec3s *positions, const float *radii, size_t disc_count,
                       const uint32_t *starts, size_t box_count, ss_box *boxes) {
    for (size_t box = 0; box < box_count; box++)
        if (starts[box] >= starts[box + 1] || starts[box + 1] > disc_count)
            return SS_FAIL(job, SS_BAD_INPUT, "box %zu has no discs, or more than there are", box);
    return ss_parallel_job(job, box_count, 16, box_range,
                           &(boxing){positions, radii, starts, boxes});
}

static ss_depths range_over(const ss_box *box, const double plane[4]) {
    double middle = plane[3], reach = 0;
    for (int axis = 0; axis < 3; axis++) {
        middle += plane[axis] * box->middle.raw[axis];
        reach += fabs(plane[axis]) * box->half_size.raw[axis];
    }
    return (ss_depths){middle - reach, middle + reach};
}

ss_status ss_box_depths(ss_job *job, const ss_box *boxes, const uint32_t *block, size_t box_count,
                        const ss_frustum *frustums, size_t frustum_count, ss_depths *depths) {
    for (size_t i = 0; i < box_count; i++) {
        if (block[i] >= frustum_count)
            return SS_FAIL(job, SS_BAD_INPUT, "box %zu belongs to no block", i);
        const ss_frustum *frustum = &frustums[block[i]];
        depths[i] = range_over(&boxes[i], frustum->planes[0]);
        for (int k = 0; k < 5; k++)
            if (!(range_over(&boxes[i], frustum->planes[k]).far > 0)) depths[i].near = INFINITY;
    }
    return SS_OK;
}
