// Soft gaps between the blocks that are painted on points.
#pragma once

#include "cloud/cloud.h"

typedef struct {
    size_t count;
    const vec3s *positions;
    double width; // along the surface, in the positions' units
    size_t apart_count;
    const int32_t *apart; // pairs of labels that get no gap
} ss_gaps_input;

// Sets to SS_SOFT the labels within half the width of where two blocks meet. Where soft points lie
// between them already, they meet in the middle of those.
ss_status ss_cloud_gaps(ss_job *job, const ss_gaps_input *input, int32_t *labels);
