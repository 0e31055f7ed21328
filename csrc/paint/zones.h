// Paints labels that are given on a mesh into a map, with a soft gap wherever two blocks meet.
#pragma once

#include "bake/surface.h"

enum { SS_ZONE_SOFT = -1, SS_ZONE_UNUSED = -2, SS_MOST_SHARES = 5 };

// Each vertex, or each corner, has a row of `shares` labels with their weights. A point takes the
// label that weighs most there, so borders run through coarse triangles.
typedef struct {
    const ss_source *source;
    const int32_t *labels;
    const float *weights;
    size_t shares;
    bool by_corner;
} ss_zones;

// Fills `size` by `size` labels, top row first. `gap` is in the source's units.
ss_status ss_zones_paint(ss_job *job, const ss_zones *zones, double gap, size_t size,
                         int32_t *image);

// Numbers the loose parts in the order of their lowest vertices, and gives each triangle's.
ss_status ss_loose_parts(ss_job *job, const ss_source *source, int32_t *parts);
