// Paints labels that are given on a mesh into a map, with a soft gap wherever two blocks meet.
#pragma once

#include "bake/surface.h"

enum { SS_LABEL_SOFT = -1, SS_LABEL_UNUSED = -2, SS_MAX_LABEL_WIDTH = 5 };

// Each vertex, or each corner, has a row of `width` labels with their weights. A point takes the
// label that weighs most there, so borders run through coarse triangles.
typedef struct {
    const ss_source *source;
    const int32_t *labels;
    const float *weights;
    size_t width;
    bool by_corner;
} ss_label_weights;

// Fills `size` by `size` labels, top row first. `gap` is in the source's units.
ss_status ss_paint_label_map(ss_job *job, const ss_label_weights *input, double gap, size_t size,
                             int32_t *image);

// Numbers the loose parts in the order of their lowest vertices, and gives each triangle's.
ss_status ss_loose_parts(ss_job *job, const ss_source *source, int32_t *parts);
