#include "gl/buffer.h"

#include "base/parallel.h"
#include "gl/counts.h"

#include <epoxy/gl.h>
#include <string.h>

// Binding a buffer with no storage is an error, so even an empty one gets a little.
enum { LEAST_BYTES = 16, MAX_ERRORS = 16 };

ss_status ss_gl_check(ss_job *job, const char *doing) {
    const GLenum error = glGetError();
    if (error == GL_NO_ERROR) return SS_OK;
    // A lost context may report errors for ever.
    for (int i = 0; i < MAX_ERRORS && glGetError() != GL_NO_ERROR; i++)
        continue;
    if (error == GL_OUT_OF_MEMORY)
        return SS_FAIL(job, SS_NO_DEVICE,
                       "the GPU ran out of memory in %s; use a smaller input or picture", doing);
    return SS_FAIL(job, SS_NO_DEVICE, "OpenGL failed with error 0x%04x in %s", error, doing);
}

static bool is_lost(const ss_gl_buffer *buffer) {
    return buffer->id && buffer->losses != ss_gl_losses();
}

static bool has_room(const ss_gl_buffer *buffer, size_t bytes) {
    return buffer->id && !is_lost(buffer) && buffer->bytes >= bytes;
}

ss_status ss_gl_buffer_check(ss_job *job, const ss_gl_buffer *buffer) {
    return is_lost(buffer) ? ss_gl_fail_as_lost(job) : SS_OK;
}

static ss_status create(ss_job *job, ss_gl_buffer *buffer, size_t bytes, const void *data,
                        GLenum usage) {
    const ss_gl_device device = ss_gl_current_device();
    if (bytes > device.max_buffer_bytes)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "this needs a buffer of %zu MB, and %s allows %zu MB; use device=\"cpu\"",
                       (bytes >> 20) + 1, device.renderer, device.max_buffer_bytes >> 20);
    ss_gl_buffer_delete(buffer);
    glGenBuffers(1, &buffer->id);
    glGenTextures(1, &buffer->texture);
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer->id);
    glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)(bytes ? bytes : LEAST_BYTES),
                 bytes ? data : NULL, usage);
    buffer->bytes = bytes;
    buffer->losses = ss_gl_losses();
    if (data) ss_gl_count(SS_GL_BYTES_SENT, bytes);
    const ss_status status = ss_gl_check(job, "making a buffer");
    if (status != SS_OK) ss_gl_buffer_delete(buffer);
    return status;
}

ss_status ss_gl_buffer_create(ss_job *job, ss_gl_buffer *buffer, size_t bytes, const void *data) {
    return create(job, buffer, bytes, data, GL_DYNAMIC_COPY);
}

ss_status ss_gl_buffers_create(ss_job *job, ss_gl_buffer *buffers, const ss_gl_contents *contents,
                               size_t count) {
    for (size_t i = 0; i < count; i++)
        SS_TRY(ss_gl_buffer_create(job, &buffers[i], contents[i].bytes, contents[i].data));
    return SS_OK;
}

ss_status ss_gl_buffer_reserve(ss_job *job, ss_gl_buffer *buffer, size_t bytes) {
    if (has_room(buffer, bytes)) return SS_OK;
    return ss_gl_buffer_create(job, buffer, bytes, NULL);
}

static ss_status check_range(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes) {
    SS_TRY(ss_gl_buffer_check(job, buffer));
    if (offset <= buffer->bytes && bytes <= buffer->bytes - offset) return SS_OK;
    return SS_FAIL(job, SS_BAD_INPUT, "%zu bytes at %zu do not fit a buffer of %zu", bytes, offset,
                   buffer->bytes);
}

ss_status ss_gl_buffer_write(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes,
                             const void *data) {
    SS_TRY(check_range(job, buffer, offset, bytes));
    if (bytes == 0) return SS_OK;
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer->id);
    glBufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)offset, (GLsizeiptr)bytes, data);
    ss_gl_count(SS_GL_BYTES_SENT, bytes);
    return ss_gl_check(job, "filling a buffer");
}

static void count_read_back(size_t bytes) {
    ss_gl_count(SS_GL_READ_BACKS, 1);
    ss_gl_count(SS_GL_BYTES_RECEIVED, bytes);
}

ss_status ss_gl_buffer_read(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes,
                            void *data) {
    SS_TRY(check_range(job, buffer, offset, bytes));
    if (bytes == 0) return SS_OK;
    glBindBuffer(GL_COPY_READ_BUFFER, buffer->id);
    glGetBufferSubData(GL_COPY_READ_BUFFER, (GLintptr)offset, (GLsizeiptr)bytes, data);
    count_read_back(bytes);
    return ss_gl_check(job, "reading a buffer");
}

ss_status ss_gl_buffer_read_count(ss_job *job, const ss_gl_buffer *buffer, size_t *count) {
    uint32_t word = 0;
    SS_TRY(ss_gl_buffer_read(job, buffer, 0, sizeof word, &word));
    *count = word;
    return SS_OK;
}

ss_status ss_gl_buffer_copy(ss_job *job, const ss_gl_buffer *from, const ss_gl_buffer *to,
                            size_t bytes) {
    SS_TRY(check_range(job, from, 0, bytes));
    SS_TRY(check_range(job, to, 0, bytes));
    glBindBuffer(GL_COPY_READ_BUFFER, from->id);
    glBindBuffer(GL_COPY_WRITE_BUFFER, to->id);
    glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, (GLsizeiptr)bytes);
    return SS_OK;
}

ss_status ss_gl_buffer_download(ss_job *job, const ss_gl_buffer *buffer, size_t bytes,
                                ss_gl_buffer *staging, ss_gl_reader_fn *reader, void *context) {
    SS_TRY(check_range(job, buffer, 0, bytes));
    if (bytes == 0) return SS_OK;
    if (!has_room(staging, bytes))
        SS_TRY(create(job, staging, buffer->bytes, NULL, GL_STREAM_READ));
    SS_TRY(ss_gl_buffer_copy(job, buffer, staging, bytes));
    glBindBuffer(GL_COPY_WRITE_BUFFER, staging->id);
    const void *mapped =
        glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)bytes, GL_MAP_READ_BIT);
    if (mapped) reader(context, mapped);
    count_read_back(bytes);
    if (mapped && glUnmapBuffer(GL_COPY_WRITE_BUFFER)) return SS_OK;
    return SS_FAIL(job, SS_NO_DEVICE, "OpenGL failed in reading a buffer");
}

typedef struct {
    uint8_t *to;
    const uint8_t *from;
    size_t bytes;
} copy;

static void copy_range(void *context, size_t begin, size_t end) {
    const copy *task = context;
    memcpy(task->to + begin, task->from + begin, end - begin);
}

static void copy_all(void *context, const void *from) {
    copy *task = context;
    task->from = from;
    ss_parallel_for(task->bytes, (size_t)1 << 19, copy_range, task);
}

ss_status ss_gl_buffer_copy_out(ss_job *job, const ss_gl_buffer *buffer, size_t bytes,
                                ss_gl_buffer *staging, void *data) {
    return ss_gl_buffer_download(job, buffer, bytes, staging, copy_all,
                                 &(copy){.to = data, .bytes = bytes});
}

void ss_gl_buffer_fill(const ss_gl_buffer *buffer, size_t bytes, uint32_t word) {
    if (is_lost(buffer)) return; // Whatever reads it will fail.
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer->id);
    glClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R32UI, 0, (GLsizeiptr)bytes, GL_RED_INTEGER,
                         GL_UNSIGNED_INT, &word);
}

static ss_status check_reach(ss_job *job, const ss_gl_device *device, size_t bytes, size_t most) {
    if (bytes <= most) return SS_OK;
    return SS_FAIL(job, SS_PAST_LIMIT,
                   "a shader needs %zu kB at once, and %s allows %zu kB; use a smaller input, or "
                   "device=\"cpu\"",
                   (bytes >> 10) + 1, device->renderer, most >> 10);
}

ss_status ss_gl_buffer_bind(ss_job *job, const ss_gl_buffer *buffer, unsigned binding,
                            size_t offset, size_t bytes) {
    const ss_gl_device device = ss_gl_current_device();
    SS_TRY(check_range(job, buffer, offset, bytes));
    SS_TRY(check_reach(job, &device, bytes, device.max_window_bytes));
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding, buffer->id, (GLintptr)(bytes ? offset : 0),
                      (GLsizeiptr)(bytes ? bytes : sizeof(GLuint)));
    return SS_OK;
}

ss_status ss_gl_buffer_bind_table(ss_job *job, const ss_gl_buffer *buffer, unsigned binding,
                                  ss_gl_texel texel) {
    static const GLenum formats[] = {GL_R32UI, GL_RGBA32UI, GL_RGBA32F};
    const ss_gl_device device = ss_gl_current_device();
    SS_TRY(ss_gl_buffer_check(job, buffer));
    SS_TRY(check_reach(job, &device, buffer->bytes,
                       device.max_texels * (texel == SS_GL_UINT ? 4 : 16)));
    glActiveTexture(GL_TEXTURE0 + binding);
    glBindTexture(GL_TEXTURE_BUFFER, buffer->texture);
    glTexBuffer(GL_TEXTURE_BUFFER, formats[texel], buffer->id);
    return SS_OK;
}

void ss_gl_buffer_delete(ss_gl_buffer *buffer) {
    if (!is_lost(buffer)) {
        glDeleteTextures(1, &buffer->texture);
        glDeleteBuffers(1, &buffer->id);
    }
    *buffer = (ss_gl_buffer){0};
}
