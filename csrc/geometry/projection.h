// The nearest place on a faceted mesh sticks at each edge, or jumps over it, the more the further
// a point is off. The place whose interpolated normal passes through the point does neither.
#pragma once

#include "geometry/nearest.h"

// Moves the results of ss_nearest_on_mesh to such places, wherever there is one close by.
ss_status ss_project_along_normals(ss_job *job, const ss_nearest_input *input, int32_t *triangles,
                                   float *weights);
