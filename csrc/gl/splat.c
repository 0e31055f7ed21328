#include "gl/splat.h"

#include "gl/program.h"

#include <epoxy/gl.h>

SS_GLSL(splat_glsl, "splat.glsl");
SS_GLSL(lighting_glsl, "lighting.glsl");
SS_GLSL(vertex_glsl, "splat_vertex.glsl");
SS_GLSL(fragment_glsl, "splat_fragment.glsl");
SS_GLSL(resolve_glsl, "splat_resolve.glsl");

// Texture 0 holds depths, and the others sums. The margin is for a disc's ramp and for rounding.
enum { SUMS = 3, POINT_MARGIN = 4 };

#define SPLATTING(defines)                                                                         \
    {                                                                                              \
        .name = "splatting", .vertex = {defines, splat_glsl, lighting_glsl, vertex_glsl},          \
        .fragment = {defines, splat_glsl, fragment_glsl},                                          \
    }

// By pass, then points or quads.
static ss_gl_program splatting[2][2] = {
    {SPLATTING("#define VISIBILITY"), SPLATTING("#define VISIBILITY\n#define QUADS")},
    {SPLATTING(""), SPLATTING("#define QUADS")},
};

static ss_gl_program resolving = {.name = "shading", .compute = {lighting_glsl, resolve_glsl}};

static ss_status create(ss_job *job, ss_gl_canvas *canvas, int width, int height) {
    static const GLenum sums[SUMS] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1,
                                      GL_COLOR_ATTACHMENT2};
    glGenTextures(1 + SUMS, canvas->textures);
    glGenFramebuffers(2, canvas->framebuffers);
    glGenVertexArrays(1, &canvas->vertex_array);
    for (int i = 0; i <= SUMS; i++) {
        glBindTexture(GL_TEXTURE_2D, canvas->textures[i]);
        glTexStorage2D(GL_TEXTURE_2D, 1, i ? GL_RGBA32F : GL_DEPTH_COMPONENT32F,
                       width * SS_GL_SAMPLES, height * SS_GL_SAMPLES);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        glBindFramebuffer(GL_FRAMEBUFFER,
                          canvas->framebuffers[i ? SS_GL_BLENDING : SS_GL_VISIBILITY]);
        glFramebufferTexture(GL_FRAMEBUFFER, i ? sums[i - 1] : GL_DEPTH_ATTACHMENT,
                             canvas->textures[i], 0);
        glDrawBuffers(i, sums);
    }
    SS_TRY(ss_gl_check(job, "making a canvas"));
    SS_TRY(ss_gl_buffer_create(job, &canvas->pixels, (size_t)width * (size_t)height * 4, NULL));
    canvas->width = width;
    canvas->height = height;
    return SS_OK;
}

ss_status ss_gl_canvas_clear(ss_job *job, ss_gl_canvas *canvas, int width, int height) {
    if (canvas->width != width || canvas->height != height) {
        ss_gl_canvas_delete(canvas);
        SS_TRY(create(job, canvas, width, height));
    }
    glBindFramebuffer(GL_FRAMEBUFFER, canvas->framebuffers[SS_GL_VISIBILITY]);
    glClear(GL_DEPTH_BUFFER_BIT);
    glBindFramebuffer(GL_FRAMEBUFFER, canvas->framebuffers[SS_GL_BLENDING]);
    glClear(GL_COLOR_BUFFER_BIT);
    return ss_gl_check(job, "clearing a canvas");
}

static void set_lens(GLint location, const ss_gl_view *view) {
    glUniform3f(location, view->axis_x * SS_GL_SAMPLES, view->axis_y * SS_GL_SAMPLES,
                view->focal_length * SS_GL_SAMPLES);
}

static void set_view(const ss_gl_canvas *canvas, const ss_gl_view *view) {
    // Two floats hold the eye, so that it moves smoothly far from the origin too.
    float eye_high[3], eye_low[3];
    for (int axis = 0; axis < 3; axis++) {
        eye_high[axis] = (float)view->eye[axis];
        eye_low[axis] = (float)(view->eye[axis] - eye_high[axis]);
    }
    const float scale = 0.5F / view->far;
    glUniformMatrix3fv(0, 1, GL_TRUE, view->axes[0]);
    glUniform3fv(1, 1, eye_high);
    glUniform3fv(2, 1, eye_low);
    set_lens(3, view);
    glUniform2f(4, (float)(canvas->width * SS_GL_SAMPLES), (float)(canvas->height * SS_GL_SAMPLES));
    glUniform1f(5, scale);
    glUniform1f(6, view->typical_radius * scale);
}

static void set_attribute(GLuint location, const ss_gl_attribute *attribute, GLint count,
                          GLenum type, bool per_instance) {
    glEnableVertexAttribArray(location);
    glVertexAttribFormat(location, count, type, type != GL_FLOAT, 0);
    glBindVertexBuffer(location, attribute->buffer->id, (GLintptr)attribute->offset,
                       attribute->stride);
    glVertexBindingDivisor(location, per_instance);
}

static void bind_texture(const ss_gl_canvas *canvas, int index) {
    glActiveTexture(GL_TEXTURE0 + (GLenum)index);
    glBindTexture(GL_TEXTURE_2D, canvas->textures[index]);
}

ss_status ss_gl_canvas_draw(ss_job *job, const ss_gl_canvas *canvas, const ss_gl_view *view,
                            ss_gl_pass pass, const ss_gl_discs *discs) {
    GLfloat point_sizes[2];
    glGetFloatv(GL_POINT_SIZE_RANGE, point_sizes);
    const bool quads = discs->widest * SS_GL_SAMPLES + POINT_MARGIN > point_sizes[1];
    SS_TRY(ss_gl_use(job, &splatting[pass][quads]));
    set_view(canvas, view);
    glBindVertexArray(canvas->vertex_array);
    set_attribute(0, &discs->positions, 3, GL_FLOAT, quads);
    set_attribute(1, &discs->normals, 3, GL_FLOAT, quads);
    set_attribute(2, &discs->radii, 1, GL_FLOAT, quads);
    set_attribute(3, &discs->colors, 3, GL_UNSIGNED_BYTE, quads);

    glBindFramebuffer(GL_FRAMEBUFFER, canvas->framebuffers[pass]);
    glViewport(0, 0, canvas->width * SS_GL_SAMPLES, canvas->height * SS_GL_SAMPLES);
    if (pass == SS_GL_BLENDING) bind_texture(canvas, 0);
    const GLenum merging = pass == SS_GL_BLENDING ? GL_BLEND : GL_DEPTH_TEST;
    glEnable(merging);
    glEnable(GL_PROGRAM_POINT_SIZE);
    glBlendFunc(GL_ONE, GL_ONE);
    if (quads)
        glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, (GLsizei)discs->count);
    else
        glDrawArrays(GL_POINTS, 0, (GLsizei)discs->count);
    glDisable(merging);
    // A software renderer then fills this batch while the next one is being projected.
    glFlush();
    return ss_gl_check(job, "drawing surfels");
}

ss_status ss_gl_canvas_read(ss_job *job, const ss_gl_canvas *canvas, const ss_gl_view *view,
                            int rows, uint8_t *rgba) {
    const size_t count = (size_t)canvas->width * (size_t)rows;
    float background[4];
    for (int channel = 0; channel < 4; channel++)
        background[channel] = (float)view->background[channel] / UINT8_MAX;
    SS_TRY(ss_gl_use(job, &resolving));
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glUniform2ui(0, (GLuint)canvas->width, (GLuint)rows);
    set_lens(1, view);
    glUniform4fv(2, 1, background);
    for (int sum = 1; sum <= SUMS; sum++)
        bind_texture(canvas, sum);
    ss_gl_buffer_bind(&canvas->pixels, 0);
    ss_gl_dispatch(count);
    return ss_gl_buffer_read(job, &canvas->pixels, 0, count * 4, rgba);
}

void ss_gl_canvas_delete(ss_gl_canvas *canvas) {
    glDeleteFramebuffers(2, canvas->framebuffers);
    glDeleteTextures(1 + SUMS, canvas->textures);
    glDeleteVertexArrays(1, &canvas->vertex_array);
    ss_gl_buffer_delete(&canvas->pixels);
    *canvas = (ss_gl_canvas){0};
}
