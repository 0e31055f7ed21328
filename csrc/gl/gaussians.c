#include "gl/gaussians.h"

#include "base/arena.h"
#include "base/parallel.h"
#include "base/sort.h"

enum { RANGE = 1 << 12, BATCH = 16 * RANGE };

typedef struct {
    ss_gl_gaussians *gaussians;
    const ss_gaussian_arrays *arrays;
    size_t look_count;   // for each Gaussian
    size_t first, count; // of the batch at hand
    ss_packed_shape *shapes;
    ss_packed_look *looks;
} upload;

// Cuts what is too large for a half, and drops what is too small for a normal one.
static uint16_t half_of(float value) {
    const uint32_t bits = ss_float_bits(value);
    const uint32_t size = bits & 0x7FFFFFFF, kept = size < 0x477FE000 ? size : 0x477FE000;
    return (uint16_t)((bits >> 16 & 0x8000) | (kept < 0x38800000 ? 0 : (kept - 0x37FFF000) >> 13));
}

static void pack_shape(const ss_gaussian_arrays *arrays, size_t i, ss_packed_shape *shape) {
    const float *q = arrays->rotations[i].raw;
    const float length = sqrtf(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    const uint32_t placement =
        arrays->generated[i] ? SS_NEW_PLACEMENT : (uint32_t)arrays->block[i] + SS_BLOCK_PLACEMENTS;
    *shape = (ss_packed_shape){
        arrays->positions[i], arrays->opacity[i], arrays->scales[i], placement, {0}};
    for (int k = 0; k < 4; k++)
        shape->rotation[k] = q[k] / length;
}

static void pack_harmonics(const vec3s *terms, size_t term_count, ss_packed_look *looks) {
    for (size_t term = 0; term < term_count; term++)
        for (size_t channel = 0; channel < 3; channel++)
            looks[term / 8 * 3 + (term_count > 1 ? channel : 0)].halves[term % 8] =
                half_of(terms[term].raw[channel]);
    if (term_count == 1) looks->constant = terms[0];
}

static void pack_turn(uint32_t source, const float turn[4], ss_packed_look *look) {
    look->source = source;
    look->handedness = copysignf(1, turn[0]);
    for (int k = 0; k < 4; k++)
        look->turn[k] = (int16_t)(glm_clamp(turn[k], -1, 1) * INT16_MAX);
}

static void pack(void *context, size_t begin, size_t end) {
    const upload *task = context;
    const ss_gaussian_arrays *arrays = task->arrays;
    for (size_t slot = begin; slot < end; slot++) {
        const size_t i = task->first + slot;
        ss_packed_look *looks = task->looks + slot * task->look_count;
        pack_shape(arrays, i, &task->shapes[slot]);
        if (arrays->harmonics)
            pack_harmonics(arrays->harmonics + i * arrays->terms, arrays->terms, looks);
        else
            pack_turn(arrays->source[i], arrays->turns[i].raw, looks);
    }
}

static size_t look_count_of(const ss_gl_gaussians *gaussians) {
    return gaussians->texel_count ? gaussians->texel_count : 1;
}

ss_status ss_gl_gaussians_reserve(ss_job *job, ss_gl_gaussians *gaussians, size_t count) {
    const size_t look_bytes = look_count_of(gaussians) * sizeof(ss_packed_look);
    const ss_gl_device device = ss_gl_current_device();
    const size_t most =
        device.max_buffer_bytes /
        (look_bytes > sizeof(ss_packed_shape) ? look_bytes : sizeof(ss_packed_shape));
    if (count > most)
        return SS_FAIL(job, SS_PAST_LIMIT, "at most %zu such Gaussians can be drawn, not %zu", most,
                       count);
    SS_TRY(ss_gl_buffer_reserve(job, &gaussians->shapes, count * sizeof(ss_packed_shape)));
    return ss_gl_buffer_reserve(job, &gaussians->looks, count * look_bytes);
}

static ss_status reserve(ss_job *job, void *context) {
    const upload *task = context;
    return ss_gl_gaussians_reserve(job, task->gaussians, task->arrays->count);
}

static ss_status send_batch(ss_job *job, void *context) {
    const upload *task = context;
    const size_t look_bytes = task->look_count * sizeof(ss_packed_look);
    SS_TRY(ss_gl_buffer_write(job, &task->gaussians->shapes, task->first * sizeof(ss_packed_shape),
                              task->count * sizeof(ss_packed_shape), task->shapes));
    return ss_gl_buffer_write(job, &task->gaussians->looks, task->first * look_bytes,
                              task->count * look_bytes, task->looks);
}

static ss_status send_all(ss_job *job, upload *task) {
    SS_SCRATCH(scratch);
    const size_t count = task->arrays->count;
    SS_TRY(ss_gl_run(job, reserve, task));
    SS_ALLOC(scratch, task->shapes, ss_least(count, BATCH));
    SS_ALLOC(scratch, task->looks, ss_least(count, BATCH) * task->look_count);
    for (; task->first < count; task->first += task->count) {
        task->count = ss_least(count - task->first, BATCH);
        SS_TRY(ss_job_poll(job));
        ss_parallel_for(task->count, RANGE, pack, task);
        SS_TRY(ss_gl_run(job, send_batch, task));
    }
    return SS_OK;
}

ss_status ss_gl_gaussians_upload(ss_job *job, ss_gl_gaussians *gaussians,
                                 const ss_gaussian_arrays *arrays) {
    const size_t terms = arrays->harmonics ? arrays->terms : 0;
    ss_gaussian_set surveyed;
    gaussians->base.count = 0;
    SS_TRY(ss_survey_gaussians(job, arrays, &surveyed));
    gaussians->texel_count = terms == 1 ? 1 : 3 * ss_range_count(terms, 8);
    upload task = {
        .gaussians = gaussians, .arrays = arrays, .look_count = look_count_of(gaussians)};
    SS_TRY(send_all(job, &task));
    gaussians->base = surveyed;
    return SS_OK;
}

static void release(void *context) {
    ss_gl_gaussians *gaussians = context;
    ss_gl_buffer_delete(&gaussians->shapes);
    ss_gl_buffer_delete(&gaussians->looks);
    ss_gl_buffer_delete(&gaussians->wanted);
}

void ss_gl_gaussians_delete(ss_gl_gaussians *gaussians) {
    if (gaussians->shapes.id) ss_gl_release(release, gaussians);
    *gaussians = (ss_gl_gaussians){0};
}
