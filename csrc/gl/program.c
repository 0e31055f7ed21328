#include "gl/program.h"

#include <epoxy/gl.h>
#include <stdio.h>

SS_GLSL(compute_glsl, "compute.glsl");

enum { LOG_BYTES = 400 };

static ss_status attach(ss_job *job, const char *name, GLuint program, GLenum stage,
                        const char *const parts[SS_GL_MAX_PARTS]) {
    if (!parts[0]) return SS_OK;
    char line_marks[SS_GL_MAX_PARTS][24];
    const char *sources[2 + 2 * SS_GL_MAX_PARTS] = {"#version 430 core\n",
                                                    stage == GL_COMPUTE_SHADER ? compute_glsl : ""};
    GLsizei count = 2;
    for (int part = 0; part < SS_GL_MAX_PARTS && parts[part]; part++) {
        (void)snprintf(line_marks[part], sizeof line_marks[part], "\n#line 1 %d\n", part + 1);
        sources[count++] = line_marks[part];
        sources[count++] = parts[part];
    }
    const GLuint shader = glCreateShader(stage);
    GLint compiled = 0;
    char log[LOG_BYTES] = "";
    glShaderSource(shader, count, sources, NULL);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glAttachShader(program, shader);
    glDeleteShader(shader); // It lives on with the program.
    if (compiled) return SS_OK;
    return SS_FAIL(job, SS_NO_DEVICE, "OpenGL cannot compile the %s shader: %s", name, log);
}

static ss_status build(ss_job *job, const ss_gl_program *program, GLuint id) {
    SS_TRY(attach(job, program->name, id, GL_COMPUTE_SHADER, program->compute));
    SS_TRY(attach(job, program->name, id, GL_VERTEX_SHADER, program->vertex));
    SS_TRY(attach(job, program->name, id, GL_FRAGMENT_SHADER, program->fragment));
    GLint linked = 0;
    char log[LOG_BYTES] = "";
    glLinkProgram(id);
    glGetProgramiv(id, GL_LINK_STATUS, &linked);
    if (linked) return SS_OK;
    glGetProgramInfoLog(id, sizeof log, NULL, log);
    return SS_FAIL(job, SS_NO_DEVICE, "OpenGL cannot link the %s shader: %s", program->name, log);
}

ss_status ss_gl_use(ss_job *job, ss_gl_program *program) {
    if (!program->id || program->losses != ss_gl_losses()) {
        const GLuint id = glCreateProgram();
        const ss_status status = build(job, program, id);
        if (status != SS_OK) {
            glDeleteProgram(id);
            return status;
        }
        program->id = id;
        program->losses = ss_gl_losses();
    }
    glUseProgram(program->id);
    return SS_OK;
}

ss_status ss_gl_sweep_unordered(ss_job *job, size_t first, size_t end, const ss_gl_stream *streams,
                                size_t stream_count) {
    _Static_assert(SS_GL_GROUP_SIZE % SS_GL_ALIGNMENT == 0, "windows start at whole groups");
    const ss_gl_device device = ss_gl_current_device();
    size_t groups = device.max_groups;
    for (size_t i = 0; i < stream_count; i++) {
        const ss_gl_stream *stream = &streams[i];
        const size_t group_bytes = stream->stride * SS_GL_GROUP_SIZE;
        if (!stream->stride)
            SS_TRY(
                ss_gl_buffer_bind(job, stream->buffer, stream->binding, 0, stream->buffer->bytes));
        else if (groups * group_bytes > device.max_window_bytes)
            groups = device.max_window_bytes / group_bytes;
    }
    const size_t most = (groups ? groups : 1) * SS_GL_GROUP_SIZE;
    for (size_t start = first - first % SS_GL_GROUP_SIZE; first < end; first = start += most) {
        const size_t count = ss_least(end - start, most);
        for (size_t i = 0; i < stream_count; i++)
            if (streams[i].stride)
                SS_TRY(ss_gl_buffer_bind(job, streams[i].buffer, streams[i].binding,
                                         start * streams[i].stride, count * streams[i].stride));
        glUniform3ui(0, (GLuint)start, (GLuint)first, (GLuint)end);
        glDispatchCompute((GLuint)((count - 1) / SS_GL_GROUP_SIZE + 1), 1, 1);
    }
    return SS_OK;
}

ss_status ss_gl_sweep(ss_job *job, size_t first, size_t end, const ss_gl_stream *streams,
                      size_t stream_count) {
    SS_TRY(ss_gl_sweep_unordered(job, first, end, streams, stream_count));
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    return SS_OK;
}
