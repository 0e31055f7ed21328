// A picture of discs, by surface splatting on the CPU.
#pragma once

#include "draw/clusters.h"

typedef struct {
    uint8_t *rgba;
    float *nearness; // 1 / depth of what each pixel shows, and 0 for nothing; may be NULL
} ss_image;

// Each of the layers' ss_discs starts an ss_clustered. `samples` is how many a pixel has each way:
// 2, as with OpenGL, or 1.
ss_status ss_splat_discs(ss_job *job, const ss_layer *layers, size_t layer_count,
                         const ss_picture *picture, int samples, ss_image image);
