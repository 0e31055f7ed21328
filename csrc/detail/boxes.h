// Boxes around runs of discs, and where a camera sees them.
#pragma once

#include "base/job.h"
#include "geometry/vec.h"

#include <stddef.h>

typedef struct {
    vec3s middle, half_size;
} ss_box;

// Box i holds the discs from starts[i] up to starts[i + 1].
ss_status ss_box_discs(ss_job *job, const vec3s *positions, const float *radii, size_t disc_count,
                       const uint32_t *starts, size_t box_count, ss_box *boxes);

// What is in the picture is on the positive side of all five. The first gives the depth.
typedef struct {
    double planes[5][4];
} ss_frustum;

// A box that is out of the picture is infinitely far at its nearest.
typedef struct {
    double near, far;
} ss_depths;

// Box i is seen through frustums[block[i]].
ss_status ss_box_depths(ss_job *job, const ss_box *boxes, const uint32_t *block, size_t box_count,
                        const ss_frustum *frustums, size_t frustum_count, ss_depths *depths);
