// Splits polygons into triangles that stay inside them.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const double *vertices; // 3 each
    size_t vertex_count;
    const int32_t *corners; // rows of `vertices`
    size_t corner_count;
    const int32_t *starts, *sides; // each polygon's run of `corners`, of three or more
    size_t count;
} ss_polygons;

// Writes sides - 2 triangles for each polygon, and `room` must be their sum. `faces` gets the rows
// of their vertices, and `places` where those are in `corners`.
ss_status ss_triangulate(ss_job *job, const ss_polygons *polygons, int32_t *faces, int32_t *places,
                         size_t room);
