// Storage buffers on the device, with their sizes and OpenGL's errors checked.
#pragma once

#include "gl/context.h"

// A zeroed buffer is empty, and may be deleted.
typedef struct {
    unsigned id;
    size_t bytes;
} ss_gl_buffer;

// Turns the errors that OpenGL has recorded into a status. `doing` goes into the message.
ss_status ss_gl_check(ss_job *job, const char *doing);

// Replaces whatever `buffer` held. With NULL for `data` the contents are undefined.
ss_status ss_gl_buffer_create(ss_job *job, ss_gl_buffer *buffer, size_t bytes, const void *data);

// Makes sure of room for `bytes`. A buffer that has to grow loses its contents.
ss_status ss_gl_buffer_reserve(ss_job *job, ss_gl_buffer *buffer, size_t bytes);

ss_status ss_gl_buffer_write(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes,
                             const void *data);

ss_status ss_gl_buffer_read(ss_job *job, const ss_gl_buffer *buffer, size_t offset, size_t bytes,
                            void *data);

typedef struct {
    void *data;
    size_t bytes;
} ss_gl_piece;

// Reads the start of `buffer` into `pieces`, one after the other. For large reads: they go through
// `staging`, which drivers keep in host memory, and from there on all threads.
ss_status ss_gl_buffer_download(ss_job *job, const ss_gl_buffer *buffer, ss_gl_buffer *staging,
                                const ss_gl_piece *pieces, size_t count);

// For `layout(std430, binding = ...)`. OpenGL 4.3 promises only 8 of them to a shader.
void ss_gl_buffer_bind(const ss_gl_buffer *buffer, unsigned binding);

void ss_gl_buffer_delete(ss_gl_buffer *buffer);
