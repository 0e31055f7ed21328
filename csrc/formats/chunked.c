// Decodes PlayCanvas's compressed PLY, whose Gaussians are quantised within chunks of 256.
#include "formats/packed.h"

#include "base/parallel.h"

static const float CONSTANT_HARMONIC = 0.28209479177387814f;

typedef struct {
    const ss_chunked *file;
    const ss_unpacked *out;
    float levels[256];
} unpacking;

// From 0 to 1.
static float field(uint32_t word, int lowest, int bits) {
    const uint32_t most = (1u << bits) - 1;
    return (float)(int32_t)(word >> lowest & most) / (float)most;
}

static void unpack(void *context, size_t begin, size_t end) {
    const unpacking *work = context;
    const ss_chunked file = *work->file;
    const ss_unpacked out = *work->out;
    for (size_t row = begin; row < end; row++) {
        const uint32_t *words = file.words + 4 * row;
        const uint32_t place = words[0], turn = words[1], scale = words[2], color = words[3];
        const float(*bounds)[9] = file.bounds[row / SS_CHUNK_GAUSSIANS];
        float values[9] = {
            field(place, 21, 11), field(place, 11, 10), field(place, 0, 11),
            field(scale, 21, 11), field(scale, 11, 10), field(scale, 0, 11),
            field(color, 24, 8),  field(color, 16, 8),  field(color, 8, 8),
        };
        for (int i = 0; i < 9; i++)
            values[i] = bounds[0][i] * (1 - values[i]) + bounds[1][i] * values[i];

        float *restrict harmonics = out.harmonics + row * 3 * out.terms;
        float others[3];
        for (int axis = 0; axis < 3; axis++) {
            out.positions[3 * row + axis] = values[axis];
            out.scales[3 * row + axis] = expf(values[3 + axis]);
            harmonics[axis] = (values[6 + axis] - 0.5f) / CONSTANT_HARMONIC;
            others[axis] = (field(turn, 20 - 10 * axis, 10) - 0.5f) * (float)M_SQRT2;
        }
        out.opacity[row] = field(color, 0, 8);
        ss_with_largest(others, turn >> 30, out.rotations + 4 * row);
        const uint8_t *rest = file.rest + row * file.rest_size;
        for (size_t i = 0; i + 3 < 3 * out.terms; i++)
            harmonics[3 + i] = work->levels[rest[file.rest_order[i]]];
    }
}

ss_status ss_unpack_chunked(ss_job *job, const ss_chunked *file, const ss_unpacked *out) {
    bool whole = out->terms > 0;
    for (size_t i = 0; i + 3 < 3 * out->terms; i++)
        whole = whole && (size_t)file->rest_order[i] < file->rest_size;
    if (!whole) return SS_FAIL(job, SS_BAD_INPUT, "the file lacks some of the harmonics");
    // A byte stands for the middle of its step, and the outer two for the ends of the range.
    unpacking work = {file, out, {[0] = -4, [255] = 4}};
    for (int level = 1; level < 255; level++)
        work.levels[level] = (level + 0.5f) / 32 - 4;
    return ss_parallel_job(job, out->count, SS_UNPACKED_AT_ONCE, unpack, &work);
}
