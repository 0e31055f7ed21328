// Prints the shaders that ss_gl_use hands to OpenGL, for the programs of one C file. The compiler's
// command line includes that file, and lists them in PROGRAMS as PRINT(name) PRINT(name).
#include "gl/program.h"

#include <epoxy/gl.h>
#include <stdio.h>

// Each program starts with a form feed and its name, and each shader with a vertical tab and its
// stage.
static GLuint print_stage(GLenum stage) {
    printf("\v%s\n", stage == GL_COMPUTE_SHADER    ? "comp"
                     : stage == GL_VERTEX_SHADER   ? "vert"
                     : stage == GL_FRAGMENT_SHADER ? "frag"
                                                   : "unknown");
    return 1;
}

static void print_source(GLuint shader, GLsizei count, const GLchar *const *parts,
                         const GLint *lengths) {
    for (GLsizei part = 0; part < count; part++)
        printf("%.*s", lengths ? lengths[part] : -1, parts[part]);
}

unsigned ss_gl_losses(void) {
    return 0;
}

static GLuint new_program(void) {
    return 1;
}

static void succeed(GLuint object, GLenum question, GLint *answer) {
    *answer = GL_TRUE;
}

static void ignore_log(GLuint shader, GLsizei size, GLsizei *length, GLchar *log) {
}
static void ignore_one(GLuint object) {
}
static void ignore_two(GLuint program, GLuint shader) {
}

static bool print_programs(ss_gl_program *programs, size_t count) {
    bool printed = true;
    for (size_t i = 0; i < count; i++) {
        printf("\f%s", programs[i].name);
        printed &= ss_gl_use(&(ss_job){0}, &programs[i]) == SS_OK;
    }
    return printed;
}

#define PRINT(name) &&print_programs((ss_gl_program *)&(name), sizeof(name) / sizeof(ss_gl_program))

int main(void) {
    // libepoxy's functions are pointers, so no driver is loaded.
    glCreateProgram = new_program;
    glCreateShader = print_stage;
    glShaderSource = print_source;
    glGetShaderiv = glGetProgramiv = succeed;
    glGetShaderInfoLog = ignore_log;
    glCompileShader = glDeleteShader = glLinkProgram = glUseProgram = ignore_one;
    glAttachShader = ignore_two;
    return !(true PROGRAMS);
}
