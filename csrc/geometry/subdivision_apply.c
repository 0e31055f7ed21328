// Sums rows by a table, in the table's order, and four floats at a time on any processor.
#include "geometry/subdivision.h"

#include "base/cpu.h"
#include "base/lanes_scalar.h"
#include "base/parallel.h"
#include "base/sort.h"

enum { ROWS_PER_RANGE = 4096, POINT = 3, MAX_KEPT = 9 };

typedef struct {
    ss_stencils table;
    int width; // of the output; POINT takes an input of 4
    const float *input;
    float *output;
    quad shift;
} summing;

// With a constant `length`, the loop over it unrolls and the weights stay in registers.
SS_LANE_FN void sum_rows(const summing *task, size_t begin, size_t end, int width, size_t length) {
    const size_t quads = width == POINT ? 1 : (size_t)width / 4;
    const uint32_t *sources = task->table.sources + task->table.starts[begin];
    const float *weights = task->table.weights + task->table.starts[begin], *input = task->input;
    float kept[MAX_KEPT], *output = task->output + begin * (size_t)width;
    const quad shift = task->shift;
    if (length <= MAX_KEPT) weights = memcpy(kept, weights, length * sizeof *kept);
    for (size_t row = begin; row < end; row++, sources += length, output += width) {
        SS_UNROLLED
        for (size_t column = 0; column < quads; column++) {
            quad sum = {0};
            _Pragma("GCC unroll 9") for (size_t k = 0; k < length; k++) sum +=
                q_load(input + 4 * (sources[k] * quads + column)) * weights[k];
            if (width == POINT) sum += shift;
            memcpy(output + 4 * column, &sum, (width == POINT ? 3 : 4) * sizeof(float));
        }
    }
}

// The lengths are those of regular faces, edges and vertices in the two schemes.
SS_LANE_FN void sum_span(const summing *task, size_t begin, size_t end, int width) {
    const size_t length = task->table.starts[begin + 1] - task->table.starts[begin];
    switch (length) {
    case 4:
        sum_rows(task, begin, end, width, 4);
        break;
    case 6:
        sum_rows(task, begin, end, width, 6);
        break;
    case 7:
        sum_rows(task, begin, end, width, 7);
        break;
    case 9:
        sum_rows(task, begin, end, width, 9);
        break;
    default:
        sum_rows(task, begin, end, width, length);
    }
}

SS_ALSO_AVX2 static void sum_range(void *context, size_t begin, size_t end) {
    const summing *task = context;
    const uint32_t *spans = task->table.spans;
    size_t span = ss_search_starts(spans, 0, task->table.span_count, begin);
    for (size_t stop; begin < end; begin = stop) {
        stop = spans[++span] < end ? spans[span] : end;
        if (task->width == POINT)
            sum_span(task, begin, stop, POINT);
        else if (task->width == 4)
            sum_span(task, begin, stop, 4);
        else
            sum_span(task, begin, stop, 8);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernels write through it.
void ss_stencils_apply(const ss_stencils *table, int width, const float *input, float *output) {
    ss_parallel_for(table->output_count, ROWS_PER_RANGE, sum_range,
                    &(summing){*table, width, input, output, {0}});
}

static void run_rounds(const ss_subdivision *subdivision, int rounds, int width, const float *input,
                       float *output, float *scratch) {
    for (int round = 0; round < rounds; round++) {
        // The two buffers take turns, so that the last round lands in `output`.
        float *target = (rounds - round) % 2 ? output : scratch;
        ss_stencils_apply(&subdivision->tables[round], width, input, target);
        input = target;
    }
}

void ss_subdivision_refine(const ss_subdivision *subdivision, int width, const float *control,
                           float *output, float *scratch) {
    if (subdivision->rounds == 0)
        memcpy(output, control, subdivision->refined.vertex_count * (size_t)width * sizeof *output);
    run_rounds(subdivision, subdivision->rounds, width, control, output, scratch);
}

ss_status ss_subdivision_refine_points(const ss_subdivision *subdivision, const float *control,
                                       const float shift[3], float *points) {
    const int earlier = subdivision->rounds - 1;
    const ss_stencils *last = &subdivision->tables[earlier];
    const size_t scratch_rows = earlier ? subdivision->tables[earlier - 1].input_count : 0;
    SS_SCRATCH(scratch);
    float(*rows)[4];
    SS_ALLOC(scratch, rows, last->input_count + scratch_rows);
    run_rounds(subdivision, earlier, 4, control, *rows, rows[last->input_count]);
    ss_parallel_for(
        last->output_count, ROWS_PER_RANGE, sum_range,
        &(summing){
            *last, POINT, earlier ? *rows : control, points, {shift[0], shift[1], shift[2], 0}});
    return SS_OK;
}
