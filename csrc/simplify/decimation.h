// Edge collapses by quadric error (Garland and Heckbert 1997), through meshoptimizer.
#pragma once

#include "simplify/triangles.h"

// Rewrites the corners in place, and leaves the vertices as they are. It may stop above `faces`,
// and may pinch thin parts into edges of four faces. It takes vertices that coincide for a
// seam, and may tear the mesh there. The corners must be in range.
ss_status ss_decimate(ss_job *job, ss_triangles *mesh, size_t faces);
