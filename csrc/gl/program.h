// Shader programs, joined from embedded .glsl files and compiled on first use.
#pragma once

#include "gl/buffer.h"

#if defined(_WIN32)
#define SS_CONSTANTS(lines) ".section .rdata,\"dr\"\n" lines ".text"
#define SS_HIDDEN
#elif defined(__APPLE__)
#define SS_CONSTANTS(lines) ".pushsection __TEXT,__const\n" lines ".popsection"
#define SS_HIDDEN __attribute__((visibility("hidden")))
#else
#define SS_CONSTANTS(lines) ".pushsection .rodata\n" lines ".popsection"
#define SS_HIDDEN __attribute__((visibility("hidden")))
#endif

// At file scope: embeds csrc/gl/shaders/`file` as the string `name`, for this C file only.
#define SS_GLSL(name, file) SS_EMBED(name, "shaders/", file)
// The same for the GLSL that the notebook's view and the add-on use too.
#define SS_SHARED_GLSL(name, file) SS_EMBED(name, "../../structsurfel/_render/glsl/", file)

// The symbol is named after the shader, since MinGW's linker merges the references of all C files
// to one name.
#define SS_EMBED(name, folder, file)                                                               \
    __asm__(SS_CONSTANTS("shader." file ":\n.incbin \"gl/" folder file "\"\n.byte 0\n"));          \
    extern const char name[] __asm__("shader." file) SS_HIDDEN // NOLINT: a name, not a value

// A line that gives a shader the value of a C macro.
#define SS_GL_DEFINE(name) "#define " #name " " SS_GL_TEXT(name) "\n"
#define SS_GL_TEXT(value) #value

enum { SS_GL_MAX_PARTS = 16, SS_GL_GROUP_SIZE = 256 };

// Declare one static, with `compute`, or with `vertex` and `fragment`. Each is a list of sources:
// embedded files, or text such as "#define WIDTH 2". The #version line is put in front, and for a
// compute shader also compute.glsl. A compiler's message counts the sources from 1.
typedef struct {
    const char *name;
    const char *compute[SS_GL_MAX_PARTS], *vertex[SS_GL_MAX_PARTS], *fragment[SS_GL_MAX_PARTS];
    unsigned id, losses;
} ss_gl_program;

// Makes the program current, so that glUniform* and ss_gl_sweep reach it.
ss_status ss_gl_use(ss_job *job, ss_gl_program *program);

// A buffer with `stride` bytes for each item of a sweep. With no stride it is bound whole.
typedef struct {
    unsigned binding;
    const ss_gl_buffer *buffer;
    size_t stride;
} ss_gl_stream;

// The last two arguments of a sweep.
#define SS_GL_STREAMS(...)                                                                         \
    (const ss_gl_stream[]){__VA_ARGS__}, sizeof(ss_gl_stream[]){__VA_ARGS__} / sizeof(ss_gl_stream)

// Runs the current program for the items [first, end), in as many dispatches as the device's limits
// ask for. Each sees its own window of the streams, as compute.glsl tells. Whatever follows sees
// what they wrote.
ss_status ss_gl_sweep(ss_job *job, size_t first, size_t end, const ss_gl_stream *streams,
                      size_t stream_count);

// The same, but what follows may run alongside, up to the next glMemoryBarrier.
ss_status ss_gl_sweep_unordered(ss_job *job, size_t first, size_t end, const ss_gl_stream *streams,
                                size_t stream_count);
