// The bake of a point cloud: from painted points to structsurfels.
#pragma once

#include "cloud/capture.h"

// Counts of points, for the bake's report.
typedef struct {
    size_t duplicates, crowded, outliers, estimated_normals;
} ss_cloud_findings;

// With no hardness map the surfels are all soft, and have no links or weights. The arrays of the
// result, and more that were needed on the way, are left in `arena`.
ss_status ss_bake_cloud(ss_job *job, ss_arena *arena, const ss_cloud_input *input, ss_baked *baked,
                        ss_cloud_findings *findings);

// The triangles within a cloud's blocks, which links leave out. Only its positions and normals
// count.
ss_status ss_triangulate_blocks(ss_job *job, ss_arena *arena, const ss_cloud_input *input,
                                const uint32_t *blocks, uint32_t **triangles, size_t *count);
