#include "gl/splat.h"

#include "gl/program.h"

#include <epoxy/gl.h>

SS_GLSL(splat_glsl, "splat.glsl");
SS_GLSL(lighting_glsl, "lighting.glsl");
SS_GLSL(vertex_glsl, "splat_vertex.glsl");
SS_GLSL(fragment_glsl, "splat_fragment.glsl");
SS_GLSL(cover_glsl, "cover.glsl");
SS_GLSL(shade_glsl, "splat_shade.glsl");
SS_GLSL(filter_glsl, "splat_filter.glsl");

// Samples for a pixel, each way; and those that a disc's ramp and rounding add to its point.
enum { SAMPLES = 2, POINT_MARGIN = 4 };

// Each texture is read on the unit of its own number.
enum { DEPTHS, ALBEDOS, NORMALS, FRINGES, LIGHTS, PIXELS, TEXTURES };
enum { SHADING = SS_GL_BLENDING + 1, FILTERING, FRAMEBUFFERS };

static const struct {
    GLenum format;
    int framebuffer;
    GLenum attachment;
} layouts[TEXTURES] = {
    [DEPTHS] = {GL_DEPTH_COMPONENT32F, SS_GL_VISIBILITY, GL_DEPTH_ATTACHMENT},
    [ALBEDOS] = {GL_RGBA32F, SS_GL_BLENDING, GL_COLOR_ATTACHMENT0},
    [NORMALS] = {GL_RGBA32F, SS_GL_BLENDING, GL_COLOR_ATTACHMENT1},
    [FRINGES] = {GL_RGBA32F, SS_GL_BLENDING, GL_COLOR_ATTACHMENT2},
    [LIGHTS] = {GL_RGBA16F, SHADING, GL_COLOR_ATTACHMENT0},
    [PIXELS] = {GL_RGBA8, FILTERING, GL_COLOR_ATTACHMENT0},
};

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

static ss_gl_program shading = {
    .name = "shading", .vertex = {cover_glsl}, .fragment = {splat_glsl, lighting_glsl, shade_glsl}};

static ss_gl_program filtering = {
    .name = "filtering", .vertex = {cover_glsl}, .fragment = {lighting_glsl, filter_glsl}};

static int columns_of(const ss_gl_canvas *canvas) {
    return canvas->width * SAMPLES;
}

// The filter reaches one sample past a pixel. With those rows, bands of a picture meet unseen.
static int rows_of(const ss_gl_canvas *canvas) {
    return canvas->height * SAMPLES + 2;
}

static void bind_texture(const ss_gl_canvas *canvas, int texture) {
    glActiveTexture(GL_TEXTURE0 + (GLenum)texture);
    glBindTexture(GL_TEXTURE_2D, canvas->textures[texture]);
}

static void draw_into(const ss_gl_canvas *canvas, int framebuffer) {
    glBindFramebuffer(GL_FRAMEBUFFER, canvas->framebuffers[framebuffer]);
    glViewport(0, 0, columns_of(canvas), rows_of(canvas));
}

static ss_status create(ss_job *job, ss_gl_canvas *canvas) {
    glGenTextures(TEXTURES, canvas->textures);
    glGenFramebuffers(FRAMEBUFFERS, canvas->framebuffers);
    glGenVertexArrays(1, &canvas->vertex_array);
    for (int i = 0; i < TEXTURES; i++) {
        const GLint filter = i == LIGHTS ? GL_LINEAR : GL_NEAREST;
        bind_texture(canvas, i);
        glTexStorage2D(GL_TEXTURE_2D, 1, layouts[i].format,
                       i == PIXELS ? canvas->width : columns_of(canvas),
                       i == PIXELS ? canvas->height : rows_of(canvas));
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, filter);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, filter);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
        draw_into(canvas, layouts[i].framebuffer);
        glFramebufferTexture(GL_FRAMEBUFFER, layouts[i].attachment, canvas->textures[i], 0);
    }
    draw_into(canvas, SS_GL_BLENDING);
    glDrawBuffers(3, (GLenum[]){GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1, GL_COLOR_ATTACHMENT2});
    return ss_gl_check(job, "making a canvas");
}

ss_status ss_gl_canvas_clear(ss_job *job, ss_gl_canvas *canvas, int width, int height) {
    if (canvas->width != width || canvas->height != height) {
        ss_gl_canvas_delete(canvas);
        *canvas = (ss_gl_canvas){.width = width, .height = height};
        const ss_status status = create(job, canvas);
        if (status != SS_OK) ss_gl_canvas_delete(canvas);
        SS_TRY(status);
    }
    draw_into(canvas, SS_GL_VISIBILITY);
    glClear(GL_DEPTH_BUFFER_BIT);
    draw_into(canvas, SS_GL_BLENDING);
    glClear(GL_COLOR_BUFFER_BIT);
    return ss_gl_check(job, "clearing a canvas");
}

static void set_lens(GLint location, const ss_gl_view *view) {
    glUniform3f(location, view->axis_x * SAMPLES, view->axis_y * SAMPLES + 1,
                view->focal_length * SAMPLES);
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
    glUniform2f(4, (float)columns_of(canvas), (float)rows_of(canvas));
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

ss_status ss_gl_canvas_draw(ss_job *job, const ss_gl_canvas *canvas, const ss_gl_view *view,
                            ss_gl_pass pass, const ss_gl_discs *discs) {
    GLfloat point_sizes[2];
    glGetFloatv(GL_POINT_SIZE_RANGE, point_sizes);
    const bool quads = discs->widest * SAMPLES + POINT_MARGIN > point_sizes[1];
    SS_TRY(ss_gl_use(job, &splatting[pass][quads]));
    set_view(canvas, view);
    glBindVertexArray(canvas->vertex_array);
    set_attribute(0, &discs->positions, 3, GL_FLOAT, quads);
    set_attribute(1, &discs->normals, 3, GL_FLOAT, quads);
    set_attribute(2, &discs->radii, 1, GL_FLOAT, quads);
    set_attribute(3, &discs->colors, 3, GL_UNSIGNED_BYTE, quads);

    draw_into(canvas, (int)pass);
    bind_texture(canvas, DEPTHS);
    const GLenum merging = pass == SS_GL_BLENDING ? GL_BLEND : GL_DEPTH_TEST;
    glEnable(merging);
    glEnable(GL_PROGRAM_POINT_SIZE);
    glBlendFunc(GL_ONE, GL_ONE);
    glBlendEquationSeparatei(1, GL_FUNC_ADD, GL_MAX);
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
    glBindVertexArray(canvas->vertex_array);
    for (GLuint location = 0; location < 4; location++)
        glDisableVertexAttribArray(location);
    for (int texture = ALBEDOS; texture <= LIGHTS; texture++)
        bind_texture(canvas, texture);
    SS_TRY(ss_gl_use(job, &shading));
    set_lens(0, view);
    draw_into(canvas, SHADING);
    glDrawArrays(GL_TRIANGLES, 0, 3);

    float background[4];
    for (int channel = 0; channel < 4; channel++)
        background[channel] = (float)view->background[channel] / UINT8_MAX;
    SS_TRY(ss_gl_use(job, &filtering));
    glUniform2f(0, (float)columns_of(canvas), (float)rows_of(canvas));
    glUniform4fv(1, 1, background);
    draw_into(canvas, FILTERING);
    glDisable(GL_DITHER);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glReadPixels(0, 0, canvas->width, rows, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
    return ss_gl_check(job, "shading a picture");
}

void ss_gl_canvas_delete(ss_gl_canvas *canvas) {
    glDeleteFramebuffers(FRAMEBUFFERS, canvas->framebuffers);
    glDeleteTextures(TEXTURES, canvas->textures);
    glDeleteVertexArrays(1, &canvas->vertex_array);
    *canvas = (ss_gl_canvas){0};
}
