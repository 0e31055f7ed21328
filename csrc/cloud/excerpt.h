// A random part of a capture, for work that needs its shape and not all its points.
#pragma once

#include "cloud/cloud.h"

// At most `most` rows of the `count`, rising. `is_left_out` may be NULL.
ss_status ss_pick_rows(ss_arena *arena, const bool *is_left_out, size_t count, size_t most,
                       uint32_t **rows, size_t *picked);

// Such rows as a cloud that is connected to `k` neighbours. With fewer distinct points than that,
// `site_count` is below `k`.
ss_status ss_cloud_excerpt(ss_job *job, ss_arena *arena, const vec3s *positions,
                           const bool *is_left_out, size_t count, size_t most, size_t k,
                           ss_cloud *cloud);

// For each point, the normal of a plane through its row, and how thick that is, as ss_thickness.
ss_status ss_fit_planes(ss_job *job, ss_arena *arena, const ss_cloud *cloud, vec3s **normals,
                        float **thicknesses);
