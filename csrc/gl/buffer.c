#include "gl/buffer.h"

#include "base/parallel.h"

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

static ss_status create(ss_job *job, ss_gl_buffer *buffer, size_t bytes, const void *data,
                        GLenum usage) {
    ss_gl_device device;
    SS_TRY(ss_gl_describe(job, &device));
    if (bytes > device.max_buffer_bytes)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "this needs a buffer of %zu MB, and %s allows %zu MB; use device=\"cpu\"",
                       (bytes >> 20) + 1, device.renderer, device.max_buffer_bytes >> 20);
    ss_gl_buffer_delete(buffer);
    glGenBuffers(1, &buffer->id);
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer->id);
    glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)(bytes ? bytes : LEAST_BYTES),
                 bytes ? data : NULL, usage);
    buffer->bytes = bytes;
    const ss_status status = ss_gl_check(job, "making a buffer");
    if (status != SS_OK) ss_gl_buffer_delete(buffer);
    return status;
}

ss_status ss_gl_buffer_create(ss_job *job, ss_gl_buffer *buffer, size_t bytes, const void *data) {
    return create(job, buffer, bytes, data, GL_DYNAMIC_COPY);
}

ss_status ss_gl_buffer_reserve(ss_job *job, ss_gl_buffer *buffer, size_t bytes) {
    if (buffer->id && buffer->bytes >= bytes) return SS_OK;
    return ss_gl_buffer_create(job, buffer, bytes, NULL);
}

static ss_status check_range(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes) {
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
    return ss_gl_check(job, "filling a buffer");
}

ss_status ss_gl_buffer_read(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes,
                            void *data) {
    SS_TRY(check_range(job, buffer, offset, bytes));
    if (bytes == 0) return SS_OK;
    glBindBuffer(GL_COPY_READ_BUFFER, buffer->id);
    glGetBufferSubData(GL_COPY_READ_BUFFER, (GLintptr)offset, (GLsizeiptr)bytes, data);
    return ss_gl_check(job, "reading a buffer");
}

typedef struct {
    char *to;
    const char *from;
} copy;

static void copy_range(void *context, size_t begin, size_t end) {
    const copy *bytes = context;
    memcpy(bytes->to + begin, bytes->from + begin, end - begin);
}

ss_status ss_gl_buffer_download(ss_job *job, const ss_gl_buffer *buffer, ss_gl_buffer *staging,
                                const ss_gl_piece *pieces, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].bytes;
    SS_TRY(check_range(job, buffer, 0, bytes));
    if (bytes == 0) return SS_OK;
    if (staging->bytes < bytes) SS_TRY(create(job, staging, buffer->bytes, NULL, GL_STREAM_READ));
    glBindBuffer(GL_COPY_READ_BUFFER, buffer->id);
    glBindBuffer(GL_COPY_WRITE_BUFFER, staging->id);
    glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, (GLsizeiptr)bytes);
    const char *mapped =
        glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)bytes, GL_MAP_READ_BIT);
    for (size_t i = 0, offset = 0; mapped && i < count; offset += pieces[i++].bytes)
        ss_parallel_for(pieces[i].bytes, (size_t)1 << 17, copy_range,
                        &(copy){pieces[i].data, mapped + offset});
    if (mapped && glUnmapBuffer(GL_COPY_WRITE_BUFFER)) return SS_OK;
    return SS_FAIL(job, SS_NO_DEVICE, "OpenGL failed in reading a buffer");
}

void ss_gl_buffer_bind(const ss_gl_buffer *buffer, unsigned binding) {
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffer->id);
}

void ss_gl_buffer_delete(ss_gl_buffer *buffer) {
    if (buffer->id) glDeleteBuffers(1, &buffer->id);
    *buffer = (ss_gl_buffer){0};
}
