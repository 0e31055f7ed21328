// Decodes the Gaussians of Niantic's SPZ, from its decompressed streams.
#include "formats/packed.h"

#include "base/parallel.h"

static const float COLOR_SCALE = 0.15f;

typedef struct {
    const ss_spz *file;
    const ss_unpacked *out;
    float step, scales[256], colors[256];
} unpacking;

static float from_half(const uint8_t *bytes) {
    const int exponent = bytes[1] >> 2 & 31, fraction = (bytes[1] & 3) << 8 | bytes[0];
    const float size = exponent == 31 ? INFINITY
                       : exponent     ? ldexpf(1024 + fraction, exponent - 25)
                                      : ldexpf(fraction, -24);
    return bytes[1] & 128 ? -size : size;
}

static float from_fixed(const uint8_t *bytes) {
    return (float)(((bytes[2] << 16 | bytes[1] << 8 | bytes[0]) ^ 0x800000) - 0x800000);
}

// As x, y, z, w.
static void unpack_rotation(const ss_spz *file, size_t row, float parts[4]) {
    const uint8_t *bytes = file->rotations + row * ss_spz_rotation_size(file->version);
    float others[3];
    if (file->version < 3) {
        for (int i = 0; i < 3; i++)
            others[i] = bytes[i] / 127.5f - 1;
        ss_with_largest(others, 3, parts);
        return;
    }
    const uint32_t word = (uint32_t)bytes[3] << 24 | bytes[2] << 16 | bytes[1] << 8 | bytes[0];
    for (int i = 0; i < 3; i++) {
        const int field = (int)(word >> (20 - 10 * i) & 1023), sign = 1 - 2 * (field >> 9);
        others[i] = (float)(sign * (field & 511)) * (float)(M_SQRT1_2 / 511);
    }
    ss_with_largest(others, word >> 30, parts);
}

static void unpack(void *context, size_t begin, size_t end) {
    const unpacking *work = context;
    const ss_spz file = *work->file;
    const ss_unpacked out = *work->out;
    for (size_t row = begin; row < end; row++) {
        float *restrict harmonics = out.harmonics + row * 3 * out.terms;
        for (size_t axis = 0, i = 3 * row; axis < 3; axis++, i++) {
            const float place = file.version == 1 ? from_half(file.positions + 2 * i)
                                                  : from_fixed(file.positions + 3 * i) * work->step;
            out.positions[i] = place * file.position_signs[axis];
            out.scales[i] = work->scales[file.scales[i]];
            harmonics[axis] = work->colors[file.colors[i]];
        }
        out.opacity[row] = file.opacity[row] / 255.0f;
        float parts[4];
        unpack_rotation(&file, row, parts);
        for (size_t i = 0; i < 4; i++)
            out.rotations[4 * row + i] = parts[(i + 3) % 4] * file.rotation_signs[i];
        const uint8_t *restrict rest = file.rest + row * file.rest_size;
        for (size_t i = 0; i + 3 < 3 * out.terms; i++)
            harmonics[3 + i] = (float)(rest[i] - 128) * (file.rest_signs[i] / 128);
    }
}

ss_status ss_unpack_spz(ss_job *job, const ss_spz *file, const ss_unpacked *out) {
    if (!out->terms || 3 * out->terms > 3 + file->rest_size)
        return SS_FAIL(job, SS_BAD_INPUT, "the file lacks some of the harmonics");
    unpacking work = {.file = file, .out = out, .step = exp2f(-(float)file->fractional_bits)};
    for (int level = 0; level < 256; level++) {
        work.scales[level] = expf(level / 16.0f - 10);
        work.colors[level] = (level / 255.0f - 0.5f) / COLOR_SCALE;
    }
    return ss_parallel_job(job, out->count, SS_UNPACKED_AT_ONCE, unpack, &work);
}
