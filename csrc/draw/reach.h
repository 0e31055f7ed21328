// How far layers of clustered discs reach, which a camera needs to know.
#pragma once

#include "draw/clusters.h"

// For each unit direction, the furthest that a disc's sphere gets from `origin`, or -INFINITY.
ss_status ss_reach(ss_job *job, const ss_layer *layers, size_t layer_count, const double origin[3],
                   const vec3s directions[SS_REACHES], double reaches[SS_REACHES]);
