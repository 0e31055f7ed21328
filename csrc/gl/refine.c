#include "gl/refine.h"

#include "base/sort.h"
#include "gl/program.h"

#include <epoxy/gl.h>

SS_GLSL(stencils_glsl, "stencils.glsl");

// llvmpipe silently leaves a shader's loop after 65,535 turns.
enum { MAX_SOFTWARE_ROW = 65000 };

static ss_gl_program summing = {.name = "subdivision", .compute = {stencils_glsl}};

static size_t row_bytes(size_t rows, int width) {
    return rows * (size_t)width * sizeof(float);
}

static ss_status upload_stencils(ss_job *job, const ss_stencils *table, ss_gl_stencils *out) {
    const ss_gl_device device = ss_gl_current_device();
    const size_t rows = table->output_count, weight_count = table->starts[rows];
    for (size_t row = 0; !device.hardware && row < rows; row++)
        if (table->starts[row + 1] - table->starts[row] > MAX_SOFTWARE_ROW)
            return SS_FAIL(job, SS_PAST_LIMIT,
                           "vertex %zu has too many neighbours for %s; use device=\"cpu\"", row,
                           device.renderer);
    out->host = table;
    SS_TRY(ss_gl_buffer_create(job, &out->sources, weight_count * sizeof(GLuint), table->sources));
    SS_TRY(ss_gl_buffer_create(job, &out->weights, weight_count * sizeof(float), table->weights));
    return ss_gl_buffer_create(job, &out->starts, (rows + 1) * sizeof(GLuint), table->starts);
}

static ss_status apply_stencils(ss_job *job, const ss_gl_stencils *table, int width,
                                const ss_gl_buffer *input, const ss_gl_buffer *output) {
    if (width != 4 && width != 8)
        return SS_FAIL(job, SS_BAD_INPUT, "the GPU refines rows of 4 or 8 floats, not %d", width);
    const ss_stencils *host = table->host;
    if (input->bytes < row_bytes(host->input_count, width) ||
        output->bytes < row_bytes(host->output_count, width))
        return SS_FAIL(job, SS_BAD_INPUT, "a buffer is too small for its subdivision table");
    const ss_gl_device device = ss_gl_current_device();
    SS_TRY(ss_gl_use(job, &summing));
    SS_TRY(ss_gl_buffer_bind_table(job, &table->starts, 0, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, input, 1, SS_GL_VEC4));
    const size_t vectors = (size_t)width / 4, word = sizeof(float);
    glUniform1ui(1, (GLuint)vectors);
    for (size_t first = 0, end; first < host->output_count; first = end) {
        const size_t start = host->starts[first] - host->starts[first] % (SS_GL_ALIGNMENT / word);
        // As many rows as a window has the weights of, and at least one.
        end = ss_search_starts(host->starts, first + 1, host->output_count + 1,
                               start + device.max_window_bytes / word);
        const size_t bytes = (host->starts[end] - start) * word;
        SS_TRY(ss_gl_buffer_bind(job, &table->sources, 0, start * word, bytes));
        SS_TRY(ss_gl_buffer_bind(job, &table->weights, 1, start * word, bytes));
        glUniform1ui(2, (GLuint)start);
        SS_TRY(
            ss_gl_sweep(job, first * vectors, end * vectors, SS_GL_STREAMS({2, output, 4 * word})));
    }
    return ss_gl_check(job, "subdivision");
}

ss_status ss_gl_subdivision_upload(ss_job *job, const ss_subdivision *subdivision,
                                   ss_gl_subdivision *out) {
    out->rounds = subdivision->rounds;
    out->refined_count = subdivision->refined.vertex_count;
    // The largest table goes first, so that one past the device's limit is refused at once.
    for (int round = subdivision->rounds - 1; round >= 0; round--)
        SS_TRY(upload_stencils(job, &subdivision->tables[round], &out->tables[round]));
    return SS_OK;
}

ss_status ss_gl_subdivision_refine(ss_job *job, const ss_gl_subdivision *subdivision, int width,
                                   const ss_gl_buffer *control, const ss_gl_buffer *output,
                                   const ss_gl_buffer *scratch) {
    if (subdivision->rounds == 0)
        return ss_gl_buffer_copy(job, control, output,
                                 row_bytes(subdivision->refined_count, width));
    const ss_gl_buffer *input = control;
    for (int round = 0; round < subdivision->rounds; round++) {
        const ss_gl_buffer *target = (subdivision->rounds - round) % 2 ? output : scratch;
        SS_TRY(apply_stencils(job, &subdivision->tables[round], width, input, target));
        input = target;
    }
    return SS_OK;
}

void ss_gl_subdivision_delete(ss_gl_subdivision *subdivision) {
    for (int round = 0; round < subdivision->rounds; round++) {
        ss_gl_buffer_delete(&subdivision->tables[round].starts);
        ss_gl_buffer_delete(&subdivision->tables[round].sources);
        ss_gl_buffer_delete(&subdivision->tables[round].weights);
    }
}

typedef struct {
    const ss_subdivision *subdivision;
    int width;
    const float *control;
    float *output;
    ss_gl_subdivision tables;
    ss_gl_buffer coarse, fine, scratch;
} round_trip;

static ss_status travel(ss_job *job, round_trip *trip) {
    const ss_subdivision *source = trip->subdivision;
    const size_t fine_bytes = row_bytes(source->refined.vertex_count, trip->width);
    const size_t coarse_bytes =
        source->rounds ? row_bytes(source->tables[0].input_count, trip->width) : fine_bytes;
    SS_TRY(ss_gl_subdivision_upload(job, source, &trip->tables));
    SS_TRY(ss_gl_buffer_create(job, &trip->coarse, coarse_bytes, trip->control));
    SS_TRY(ss_gl_buffer_create(job, &trip->fine, fine_bytes, NULL));
    SS_TRY(ss_gl_buffer_create(job, &trip->scratch, fine_bytes, NULL));
    SS_TRY(ss_gl_subdivision_refine(job, &trip->tables, trip->width, &trip->coarse, &trip->fine,
                                    &trip->scratch));
    return ss_gl_buffer_read(job, &trip->fine, 0, fine_bytes, trip->output);
}

static ss_status travel_and_tidy(ss_job *job, void *context) {
    round_trip *trip = context;
    const ss_status status = travel(job, trip);
    ss_gl_subdivision_delete(&trip->tables);
    ss_gl_buffer_delete(&trip->coarse);
    ss_gl_buffer_delete(&trip->fine);
    ss_gl_buffer_delete(&trip->scratch);
    return status;
}

ss_status ss_gl_refine_once(ss_job *job, const ss_subdivision *subdivision, int width,
                            const float *control, float *output) {
    round_trip trip = {.subdivision = subdivision, .width = width, .control = control};
    trip.output = output;
    return ss_gl_run(job, travel_and_tidy, &trip);
}
