// Sums rows by a table. Every kernel adds in the table's order, so all give the same bytes.
#include "geometry/subdivision.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

#if SS_HAS_AVX2
#include <immintrin.h>
#endif

enum { ROWS_PER_RANGE = 4096 };

typedef struct {
    ss_stencils table;
    size_t width;
    const float *input;
    float *output;
} summing;

static void sum_scalar(void *context, size_t begin, size_t end) {
    const summing task = *(const summing *)context;
    const ss_stencils table = task.table;
    for (size_t row = begin; row < end; row++) {
        for (size_t column = 0; column < task.width; column++) {
            float sum = 0;
            for (uint32_t k = table.starts[row]; k < table.starts[row + 1]; k++)
                sum += table.weights[k] * task.input[table.sources[k] * task.width + column];
            task.output[row * task.width + column] = sum;
        }
    }
}

#if SS_HAS_AVX2
SS_TARGET_AVX2 static void sum_4_avx2(void *context, size_t begin, size_t end) {
    const summing task = *(const summing *)context;
    const ss_stencils table = task.table;
    for (size_t row = begin; row < end; row++) {
        __m128 sum = _mm_setzero_ps();
        for (uint32_t k = table.starts[row]; k < table.starts[row + 1]; k++) {
            const __m128 source = _mm_loadu_ps(task.input + (size_t)table.sources[k] * 4);
            sum = _mm_add_ps(sum, _mm_mul_ps(_mm_set1_ps(table.weights[k]), source));
        }
        _mm_storeu_ps(task.output + row * 4, sum);
    }
}

SS_TARGET_AVX2 static void sum_8_avx2(void *context, size_t begin, size_t end) {
    const summing task = *(const summing *)context;
    const ss_stencils table = task.table;
    for (size_t row = begin; row < end; row++) {
        __m256 sum = _mm256_setzero_ps();
        for (uint32_t k = table.starts[row]; k < table.starts[row + 1]; k++) {
            const __m256 source = _mm256_loadu_ps(task.input + (size_t)table.sources[k] * 8);
            sum = _mm256_add_ps(sum, _mm256_mul_ps(_mm256_set1_ps(table.weights[k]), source));
        }
        _mm256_storeu_ps(task.output + row * 8, sum);
    }
}
#endif

// NOLINTNEXTLINE(readability-non-const-parameter): the kernels write through it.
void ss_stencils_apply(const ss_stencils *table, int width, const float *input, float *output) {
    ss_range_fn *kernel = sum_scalar;
#if SS_HAS_AVX2
    if (width == 4 && ss_use_avx2()) kernel = sum_4_avx2;
    if (width == 8 && ss_use_avx2()) kernel = sum_8_avx2;
#endif
    summing task = {*table, (size_t)width, input, output};
    ss_parallel_for(table->output_count, ROWS_PER_RANGE, kernel, &task);
}

void ss_subdivision_refine(const ss_subdivision *subdivision, int width, const float *control,
                           float *output, float *scratch) {
    if (subdivision->rounds == 0)
        memcpy(output, control, subdivision->refined.vertex_count * (size_t)width * sizeof *output);
    const float *input = control;
    for (int round = 0; round < subdivision->rounds; round++) {
        // The two buffers take turns, so that the last round lands in `output`.
        float *target = (subdivision->rounds - round) % 2 ? output : scratch;
        ss_stencils_apply(&subdivision->tables[round], width, input, target);
        input = target;
    }
}
