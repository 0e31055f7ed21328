// A compute shader projects the Gaussians, they are sorted by depth, and their footprints are
// blended from front to back by the rasteriser.
#include "gl/gaussian_render.h"

#include "base/parallel.h"
#include "gl/counts.h"
#include "gl/sort.h"

#include <epoxy/gl.h>

SS_SHARED_GLSL(quaternion_glsl, "quaternion.glsl");
SS_SHARED_GLSL(ellipse_glsl, "ellipse.glsl");
SS_SHARED_GLSL(splatting_glsl, "gaussian_splatting.glsl");
SS_SHARED_GLSL(harmonics_glsl, "harmonics.glsl");
SS_GLSL(gaussian_glsl, "gaussian.glsl");
SS_GLSL(project_glsl, "gaussian_project.glsl");
SS_GLSL(blend_glsl, "gaussian_blend.glsl");
SS_GLSL(resolve_glsl, "resolve.glsl");

#define COMMON quaternion_glsl, ellipse_glsl, splatting_glsl

static ss_gl_program projecting = {
    .name = "Gaussian projection",
    .compute = {COMMON, harmonics_glsl, gaussian_glsl, project_glsl}};
static ss_gl_program blending = {.name = "Gaussian blending",
                                 .vertex = {"#define VERTEX", COMMON, blend_glsl},
                                 .fragment = {COMMON, blend_glsl}};
static ss_gl_program finishing = {.name = "Gaussian finishing", .compute = {resolve_glsl}};

// A draw call takes as many rectangles as 16-bit indices reach, and Ctrl-C is heard between calls.
enum { BATCH = 1 << 14, BAND_PIXELS = 1 << 22 };
enum { FOOTPRINT_BYTES = 2 * SS_GL_TEXEL_BYTES, PAIR_BYTES = 2 * sizeof(uint32_t) };
enum { PLACEMENTS, FOOTPRINTS, SEEN_COUNT, CORNERS, PIXELS, STAGING, BUFFER_COUNT };

typedef struct {
    ss_gl_buffer buffers[BUFFER_COUNT];
    ss_gl_sorter sorter;
    int width, height; // of a band
    GLuint texture, framebuffer, vertex_array, losses;
} easel;

static easel spare_easel; // Belongs to the OpenGL thread.

typedef struct {
    const ss_gaussian_layer *layers;
    size_t layer_count, count;
    const ss_picture *picture;
    uint8_t *rgba;
    easel easel;
    uint32_t seen_count;
    // The step at hand.
    int top;
    size_t first;
} drawing;

static void delete_easel(easel *own) {
    for (int name = 0; name < BUFFER_COUNT; name++)
        ss_gl_buffer_delete(&own->buffers[name]);
    ss_gl_sorter_delete(&own->sorter);
    if (own->losses == ss_gl_losses()) {
        glDeleteTextures(1, &own->texture);
        glDeleteFramebuffers(1, &own->framebuffer);
        glDeleteVertexArrays(1, &own->vertex_array);
    }
    *own = (easel){.losses = ss_gl_losses()};
}

static void keep_easel(void *context) {
    delete_easel(&spare_easel);
    spare_easel = ((drawing *)context)->easel;
}

static ss_status make_rectangles(ss_job *job, easel *own) {
    static uint16_t corners[BATCH][6];
    for (size_t i = 0; i < BATCH; i++)
        for (size_t k = 0; k < 6; k++)
            corners[i][k] = (uint16_t)(4 * i + k / 3 + k % 3);
    SS_TRY(ss_gl_buffer_create(job, &own->buffers[CORNERS], sizeof corners, corners));
    glGenFramebuffers(1, &own->framebuffer);
    glGenVertexArrays(1, &own->vertex_array);
    glBindVertexArray(own->vertex_array);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, own->buffers[CORNERS].id);
    return SS_OK;
}

static ss_status fit_bands(ss_job *job, easel *own, int width, int height) {
    const size_t bands = ss_range_count((size_t)height, BAND_PIXELS / (size_t)width);
    height = (int)ss_range_count((size_t)height, bands);
    if (own->width == width && own->height == height) return SS_OK;
    own->width = 0;
    SS_TRY(
        ss_gl_buffer_create(job, &own->buffers[PIXELS], 4 * (size_t)width * (size_t)height, NULL));
    glDeleteTextures(1, &own->texture);
    glGenTextures(1, &own->texture);
    glBindTexture(GL_TEXTURE_2D, own->texture);
    // Halves would lose the faint Gaussians behind an alpha that is near 1.
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA32F, width, height);
    glBindFramebuffer(GL_FRAMEBUFFER, own->framebuffer);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, own->texture, 0);
    SS_TRY(ss_gl_check(job, "making a canvas"));
    own->width = width;
    own->height = height;
    return SS_OK;
}

static ss_status take_easel(ss_job *job, void *context) {
    drawing *task = context;
    easel *own = &task->easel;
    *own = spare_easel;
    spare_easel = (easel){0};
    if (own->losses != ss_gl_losses()) delete_easel(own);
    const size_t count = task->count;
    const ss_gl_device device = ss_gl_current_device();
    const size_t most =
        ss_least(device.max_window_bytes / PAIR_BYTES, device.max_buffer_bytes / FOOTPRINT_BYTES);
    if (count > most)
        return SS_FAIL(job, SS_PAST_LIMIT, "%s draws at most %zu Gaussians in a picture, not %zu",
                       device.renderer, most, count);
    if (!own->vertex_array) SS_TRY(make_rectangles(job, own));
    SS_TRY(fit_bands(job, own, task->picture->width, task->picture->height));
    SS_TRY(ss_gl_buffer_create(job, &own->buffers[SEEN_COUNT], sizeof(uint32_t), &(uint32_t){0}));
    SS_TRY(ss_gl_buffer_reserve(job, &own->buffers[FOOTPRINTS], count * FOOTPRINT_BYTES));
    return ss_gl_sorter_reserve(job, &own->sorter, count);
}

// `pair` is the next that is free.
static ss_status project_rows(ss_job *job, const ss_gaussian_set *set, size_t first, size_t *pair) {
    if (!set) return SS_OK;
    const ss_gl_gaussians *gaussians = (const ss_gl_gaussians *)set;
    glUniform1ui(2, (GLuint)(*pair - first));
    glUniform1i(5, set->has_turns);
    *pair += set->count - first;
    return ss_gl_sweep(job, first, set->count,
                       SS_GL_STREAMS({0, &gaussians->shapes, SS_GL_SHAPE_BYTES},
                                     {1, &gaussians->looks, SS_GL_TEXEL_BYTES}));
}

static ss_status project_layer(ss_job *job, drawing *task, const ss_gaussian_layer *layer,
                               size_t *pair) {
    const ss_gl_gaussians *rest = (const ss_gl_gaussians *)layer->rest;
    ss_gl_buffer *buffers = task->easel.buffers;
    const ss_gl_sorter *sorter = &task->easel.sorter;
    SS_TRY(ss_gl_buffer_create(job, &buffers[PLACEMENTS],
                               layer->placement_count * sizeof *layer->placements,
                               layer->placements));
    SS_TRY(ss_gl_use(job, &projecting));
    SS_TRY(ss_gl_buffer_bind(job, &sorter->pairs, 2, 0, sorter->count * PAIR_BYTES));
    SS_TRY(ss_gl_buffer_bind(job, &buffers[SEEN_COUNT], 3, 0, sizeof(uint32_t)));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[PLACEMENTS], 0, SS_GL_VEC4));
    SS_TRY(ss_gl_buffer_bind_table(job, &rest->looks, 1, SS_GL_UVEC4));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[FOOTPRINTS], 2, SS_GL_UVEC4));
    glBindImageTexture(0, buffers[FOOTPRINTS].texture, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA32UI);
    glUniform3f(1, (float)task->picture->width / 2, (float)task->picture->height / 2,
                task->picture->focal_length);
    glUniform1ui(3, (GLuint)layer->placement_count - 1);
    glUniform1i(4, (GLint)rest->texel_count);
    glUniform1i(6, layer->antialiased);
    // Equal depths keep this order, which is that of a frame's surfels.
    SS_TRY(project_rows(job, layer->soft, 0, pair));
    return project_rows(job, layer->rest, layer->first, pair);
}

static ss_status project_and_sort(ss_job *job, void *context) {
    drawing *task = context;
    size_t pair = 0;
    for (size_t i = 0; i < task->layer_count; i++)
        SS_TRY(project_layer(job, task, &task->layers[i], &pair));
    SS_TRY(ss_gl_sort(job, &task->easel.sorter));
    return ss_gl_buffer_read(job, &task->easel.buffers[SEEN_COUNT], 0, sizeof(uint32_t),
                             &task->seen_count);
}

static ss_status blend_batch(ss_job *job, void *context) {
    const drawing *task = context;
    const easel *own = &task->easel;
    SS_TRY(ss_gl_buffer_check(job, &own->buffers[CORNERS]));
    glBindFramebuffer(GL_FRAMEBUFFER, own->framebuffer);
    if (task->first == 0) glClearBufferfv(GL_COLOR, 0, (const float[4]){0});
    SS_TRY(ss_gl_use(job, &blending));
    SS_TRY(ss_gl_buffer_bind_table(job, &own->sorter.pairs, 0, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, &own->buffers[FOOTPRINTS], 1, SS_GL_UVEC4));
    glUniform4f(0, 0, (float)task->top + (float)(own->height - task->picture->height) / 2,
                (float)own->width / 2, (float)own->height / 2);
    glUniform1i(1, (GLint)task->first);
    glViewport(0, 0, own->width, own->height);
    glBindVertexArray(own->vertex_array);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE_MINUS_DST_ALPHA, GL_ONE);
    glDrawElements(GL_TRIANGLES, 6 * (GLsizei)ss_least(task->seen_count - task->first, BATCH),
                   GL_UNSIGNED_SHORT, NULL);
    glDisable(GL_BLEND);
    // The device starts on this batch while the next is being handed over.
    glFlush();
    ss_gl_count(SS_GL_FLUSHES, 1);
    return SS_OK;
}

static ss_status finish_band(ss_job *job, void *context) {
    drawing *task = context;
    easel *own = &task->easel;
    const uint8_t *background = task->picture->background;
    const size_t width = (size_t)own->width, top = (size_t)task->top;
    const size_t pixels =
        width * ss_least((size_t)own->height, (size_t)task->picture->height - top);
    SS_TRY(ss_gl_use(job, &finishing));
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, own->texture);
    glUniform1ui(1, (GLuint)width);
    glUniform4ui(2, background[0], background[1], background[2], background[3]);
    SS_TRY(ss_gl_sweep(job, 0, pixels, SS_GL_STREAMS({0, &own->buffers[PIXELS], 4})));
    return ss_gl_buffer_copy_out(job, &own->buffers[PIXELS], 4 * pixels, &own->buffers[STAGING],
                                 task->rgba + 4 * width * top);
}

static ss_status draw_bands(ss_job *job, drawing *task) {
    for (; task->top < task->picture->height; task->top += task->easel.height) {
        for (task->first = 0; task->first <= task->seen_count; task->first += BATCH) {
            SS_TRY(ss_job_poll(job));
            SS_TRY(ss_gl_run(job, blend_batch, task));
        }
        SS_TRY(ss_gl_run(job, finish_band, task));
    }
    return SS_OK;
}

static ss_status draw(ss_job *job, drawing *task) {
    SS_TRY(ss_gl_run(job, take_easel, task));
    SS_TRY(ss_gl_run(job, project_and_sort, task));
    return draw_bands(job, task);
}

ss_status ss_gl_render_gaussians(ss_job *job, const ss_gaussian_layer *layers, size_t layer_count,
                                 const ss_picture *picture, uint8_t *rgba) {
    drawing task = {.layers = layers, .layer_count = layer_count, .picture = picture};
    task.rgba = rgba;
    SS_TRY(ss_check_picture(job, picture));
    SS_TRY(ss_count_gaussians(job, layers, layer_count, &task.count));
    const ss_status status = draw(job, &task);
    ss_gl_release(keep_easel, &task);
    return status;
}
