// Storage buffers on the device, with their sizes and OpenGL's errors checked.
#pragma once

#include "base/parallel.h"
#include "gl/context.h"

#include <stdint.h>

// No device asks for more.
enum { SS_GL_ALIGNMENT = 256 };

// A zeroed buffer is empty, and may be deleted. So may one of a lost context, which can also be
// created or reserved again; any other use of it fails.
typedef struct {
    unsigned id, texture;
    unsigned losses; // ss_gl_losses, when it was made
    size_t bytes;
} ss_gl_buffer;

// Turns the errors that OpenGL has recorded into a status. `doing` goes into the message.
ss_status ss_gl_check(ss_job *job, const char *doing);

// Fails if the buffer went with its context.
ss_status ss_gl_buffer_check(ss_job *job, const ss_gl_buffer *buffer);

// Replaces whatever `buffer` held. With NULL for `data` the contents are undefined.
ss_status ss_gl_buffer_create(ss_job *job, ss_gl_buffer *buffer, size_t bytes, const void *data);

typedef struct {
    size_t bytes;
    const void *data;
} ss_gl_contents;

// The same for `count` buffers.
ss_status ss_gl_buffers_create(ss_job *job, ss_gl_buffer *buffers, const ss_gl_contents *contents,
                               size_t count);

// Makes sure of room for `bytes`. A buffer that has to grow loses its contents.
ss_status ss_gl_buffer_reserve(ss_job *job, ss_gl_buffer *buffer, size_t bytes);

ss_status ss_gl_buffer_write(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes,
                             const void *data);

ss_status ss_gl_buffer_read(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes,
                            void *data);

// Reads the first word.
ss_status ss_gl_buffer_read_count(ss_job *job, const ss_gl_buffer *buffer, size_t *count);

// Copies the first `bytes` within the device.
ss_status ss_gl_buffer_copy(ss_job *job, const ss_gl_buffer *from, const ss_gl_buffer *to,
                            size_t bytes);

typedef void ss_gl_reader_fn(void *context, const void *bytes);

// Shows the start of `buffer` to `reader`. For large reads: they go through `staging`, which
// drivers keep in host memory.
ss_status ss_gl_buffer_download(ss_job *job, const ss_gl_buffer *buffer, size_t bytes,
                                ss_gl_buffer *staging, ss_gl_reader_fn *reader, void *context);

// The same, into `data`.
ss_status ss_gl_buffer_copy_out(ss_job *job, const ss_gl_buffer *buffer, size_t bytes,
                                ss_gl_buffer *staging, void *data);

// Sets each word of the first `bytes` to `word`.
void ss_gl_buffer_fill(const ss_gl_buffer *buffer, size_t bytes, uint32_t word);

// Binds a window of the buffer for `layout(std430, binding = ...)`, of which OpenGL 4.3 promises 8.
// `offset` is a multiple of SS_GL_ALIGNMENT.
ss_status ss_gl_buffer_bind(ss_job *job, const ss_gl_buffer *buffer, unsigned binding,
                            size_t offset, size_t bytes);

typedef enum { SS_GL_UINT, SS_GL_UVEC4, SS_GL_VEC4 } ss_gl_texel;

// Binds the whole buffer for `layout(binding = ...) uniform samplerBuffer`, which reaches far more
// than a window does. For tables that are read at random.
ss_status ss_gl_buffer_bind_table(ss_job *job, const ss_gl_buffer *buffer, unsigned binding,
                                  ss_gl_texel texel);

void ss_gl_buffer_delete(ss_gl_buffer *buffer);
