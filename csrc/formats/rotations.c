// The rotations that splat formats are written with.
#include "formats/rotations.h"

#include "base/parallel.h"

#include <math.h>

enum { GRAIN = 16384, LARGEST_STEP = 511 };

typedef struct {
    const float *normals, *turn;
    float *rotations;
} discs;

static void face_normals(void *context, size_t begin, size_t end) {
    const discs work = *(const discs *)context;
    for (size_t row = begin; row < end; row++) {
        const float *n = work.normals + 3 * row, *m = work.turn;
        const float x = m[0] * n[0] + m[1] * n[1] + m[2] * n[2];
        const float y = m[3] * n[0] + m[4] * n[1] + m[5] * n[2];
        const float z = m[6] * n[0] + m[7] * n[1] + m[8] * n[2];
        // The shortest arc is ill-defined near -z, so the lower half starts with half a turn about
        // x.
        const float along = 1 + fabsf(z), scale = 1 / sqrtf(along * along + y * y + x * x);
        const size_t is_lower = z < 0;
        float *out = work.rotations + 4 * row;
        out[is_lower] = along * scale;
        out[1 - is_lower] = -y * scale;
        out[2 + is_lower] = x * scale;
        out[3 - is_lower] = 0;
    }
}

ss_status ss_disc_rotations(ss_job *job, const float *normals, size_t count, const float *turn,
                            float *rotations) {
    return ss_parallel_job(job, count, GRAIN, face_normals, &(discs){normals, turn, rotations});
}

// The index of the largest of x, y, z and w, and then a sign and 9 bits for each other.
static uint32_t smallest_three(const float parts[4]) {
    uint32_t largest = 0;
    for (uint32_t i = 1; i < 4; i++)
        largest = fabsf(parts[i]) > fabsf(parts[largest]) ? i : largest;
    const float factor = copysignf((float)(LARGEST_STEP * M_SQRT2), parts[largest]);
    uint32_t word = largest;
    for (uint32_t i = 0; i < 3; i++) {
        const float steps = parts[i + (i >= largest)] * factor, size = fabsf(steps) + 0.5F;
        word = word << 10 | (uint32_t)(steps < 0) << 9 |
               (uint32_t)(size < LARGEST_STEP ? size : LARGEST_STEP);
    }
    return word;
}

void ss_pack_spz_rotations(const float *rotations, size_t count, const float *signs,
                           uint8_t *packed) {
    for (size_t row = 0; row < count; row++) {
        const float *q = rotations + 4 * row;
        const uint32_t word = smallest_three(
            (float[]){q[1] * signs[1], q[2] * signs[2], q[3] * signs[3], q[0] * signs[0]});
        for (size_t i = 0; i < 4; i++)
            packed[4 * row + i] = (uint8_t)(word >> 8 * i);
    }
}
