// The rotations that splat formats are written with. Quaternions are w, x, y, z.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

// Quaternions that turn z to each unit normal, once that is multiplied by the 3 x 3 `turn`.
ss_status ss_disc_rotations(ss_job *job, const float *normals, size_t count, const float *turn,
                            float *rotations);

// Four bytes of SPZ 3 for each unit quaternion, once that is multiplied by the four `signs`.
void ss_pack_spz_rotations(const float *rotations, size_t count, const float *signs,
                           uint8_t *packed);
