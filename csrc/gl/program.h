// Shader programs, joined from embedded .glsl files and compiled on first use.
#pragma once

#include "gl/context.h"

// At file scope: embeds csrc/gl/shaders/`file` as the string `name`, for this C file only.
#define SS_GLSL(name, file)                                                                        \
    __asm__(".pushsection .rodata\n" #name ":\n"                                                   \
            ".incbin \"gl/shaders/" file "\"\n"                                                    \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char name[] __attribute__((visibility("hidden"))) // NOLINT: a name, not a value

enum { SS_GL_MAX_PARTS = 8, SS_GL_GROUP_SIZE = 256 };

// Declare one static, with `compute`, or with `vertex` and `fragment`. Each is a list of sources:
// embedded files, or text such as "#define WIDTH 2". The #version line is put in front, and for a
// compute shader also compute.glsl. A compiler's message counts the sources from 1.
typedef struct {
    const char *name;
    const char *compute[SS_GL_MAX_PARTS], *vertex[SS_GL_MAX_PARTS], *fragment[SS_GL_MAX_PARTS];
    unsigned id;
} ss_gl_program;

// Makes the program current, so that glUniform* and ss_gl_dispatch reach it.
ss_status ss_gl_use(ss_job *job, ss_gl_program *program);

// Runs at least `count` invocations of the current program; the shader must skip those whose
// invocation_index() is past its count. Whatever follows sees what they wrote.
void ss_gl_dispatch(size_t count);
