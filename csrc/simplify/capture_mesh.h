// A dense mesh of a capture, in its own coordinates.
#pragma once

#include "cloud/capture.h"
#include "simplify/triangles.h"
#include "solid/solid.h"

// The closed surface round a solid. It is manifold, and faces away from the solid.
ss_status ss_mesh_solid(ss_job *job, ss_arena *arena, const ss_solid *solid, ss_triangles *mesh);

// One layer of triangles through about `most` of the points. It has holes, and no two faces run
// the same way along an edge. `cloud` has the positions, and may have normals or a scanner.
ss_status ss_mesh_cloud(ss_job *job, ss_arena *arena, const ss_cloud_input *cloud,
                        const bool *is_left_out, size_t most, ss_triangles *mesh);
