// A compute shader projects the Gaussians, they are sorted by depth, and their footprints are
// blended from front to back by the rasteriser.
#include "gl/gaussian_render.h"

#include "base/parallel.h"
#include "gl/sort.h"
#include "gl/turns.h"

#include <epoxy/gl.h>

SS_SHARED_GLSL(quaternion_glsl, "quaternion.glsl");
SS_SHARED_GLSL(ellipse_glsl, "ellipse.glsl");
SS_SHARED_GLSL(splatting_glsl, "gaussian_splatting.glsl");
SS_SHARED_GLSL(harmonics_glsl, "harmonics.glsl");
SS_GLSL(gaussian_glsl, "gaussian.glsl");
SS_GLSL(project_glsl, "gaussian_project.glsl");
SS_GLSL(commands_glsl, "gaussian_commands.glsl");
SS_GLSL(blend_glsl, "gaussian_blend.glsl");
SS_GLSL(resolve_glsl, "resolve.glsl");

#define COMMON quaternion_glsl, ellipse_glsl, splatting_glsl

static ss_gl_program projecting = {
    .name = "Gaussian projection",
    .compute = {COMMON, harmonics_glsl, gaussian_glsl, project_glsl}};
static ss_gl_program commanding = {.name = "Gaussian commands",
                                   .compute = {gaussian_glsl, commands_glsl}};
static ss_gl_program blending = {.name = "Gaussian blending",
                                 .vertex = {"#define VERTEX", COMMON, blend_glsl},
                                 .fragment = {COMMON, blend_glsl}};
static ss_gl_program finishing = {.name = "Gaussian finishing", .compute = {resolve_glsl}};

// A batch has as many rectangles as 16-bit indices reach. In a turn, each costs as much as 8 discs.
enum { BATCH = 1 << 14, BATCH_COST = 8 * BATCH, COMMAND_BYTES = 20, BAND_PIXELS = 1 << 22 };
enum { FOOTPRINT_BYTES = 2 * SS_GL_TEXEL_BYTES, PAIR_BYTES = 2 * sizeof(uint32_t) };
enum { PLACEMENTS, FOOTPRINTS, COMMANDS, CORNERS, PIXELS, STAGING, BUFFER_COUNT };

typedef struct {
    ss_gl_buffer buffers[BUFFER_COUNT];
    ss_gl_sorter sorter;
    int width, height; // of a band
    GLuint texture, framebuffer, vertex_array, losses;
} easel;

static easel spare_easel; // Belongs to the OpenGL thread.

typedef struct {
    const ss_gaussian_layer *layers;
    size_t layer_count, count, batch_count;
    const ss_picture *picture;
    uint8_t *rgba;
    easel easel;
    // The step at hand.
    int top;
    size_t batch;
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

static ss_status take_easel(ss_job *job, drawing *task) {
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
    SS_TRY(ss_gl_buffer_reserve(job, &own->buffers[COMMANDS], task->batch_count * COMMAND_BYTES));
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
    const easel *own = &task->easel;
    SS_TRY(take_easel(job, task));
    size_t pair = 0;
    for (size_t i = 0; i < task->layer_count; i++)
        SS_TRY(project_layer(job, task, &task->layers[i], &pair));
    SS_TRY(ss_gl_sort(job, &own->sorter));
    SS_TRY(ss_gl_use(job, &commanding));
    SS_TRY(ss_gl_buffer_bind_table(job, &own->sorter.pairs, 0, SS_GL_UINT));
    glUniform2ui(1, BATCH, (GLuint)task->count);
    return ss_gl_sweep(job, 0, task->batch_count,
                       SS_GL_STREAMS({0, &own->buffers[COMMANDS], COMMAND_BYTES}));
}

static ss_status blend_batches(ss_job *job, const drawing *task, size_t count) {
    const easel *own = &task->easel;
    SS_TRY(ss_gl_buffer_check(job, &own->buffers[CORNERS]));
    glBindFramebuffer(GL_FRAMEBUFFER, own->framebuffer);
    if (task->batch == 0) glClearBufferfv(GL_COLOR, 0, (const float[4]){0});
    SS_TRY(ss_gl_use(job, &blending));
    SS_TRY(ss_gl_buffer_bind_table(job, &own->sorter.pairs, 0, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, &own->buffers[FOOTPRINTS], 1, SS_GL_UVEC4));
    glUniform4f(0, 0, (float)task->top + (float)(own->height - task->picture->height) / 2,
                (float)own->width / 2, (float)own->height / 2);
    glViewport(0, 0, own->width, own->height);
    glBindVertexArray(own->vertex_array);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE_MINUS_DST_ALPHA, GL_ONE);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, own->buffers[COMMANDS].id);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer.
    const void *commands = (const void *)(task->batch * COMMAND_BYTES);
    if (count)
        glMultiDrawElementsIndirect(GL_TRIANGLES, GL_UNSIGNED_SHORT, commands, (GLsizei)count, 0);
    glDisable(GL_BLEND);
    return SS_OK;
}

static ss_status finish_band(ss_job *job, drawing *task) {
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

static ss_status draw_some(ss_job *job, void *context, ss_gl_turn *turn) {
    drawing *task = context;
    const size_t count =
        ss_least(task->batch_count - task->batch, ss_range_count(turn->allowance, BATCH_COST));
    SS_TRY(blend_batches(job, task, count));
    task->batch += count;
    turn->allowance = 0;
    if (task->batch < task->batch_count) return SS_OK;
    SS_TRY(finish_band(job, task));
    task->batch = 0;
    task->top += task->easel.height;
    turn->is_done = task->top >= task->picture->height;
    return SS_OK;
}

ss_status ss_gl_render_gaussians(ss_job *job, const ss_gaussian_layer *layers, size_t layer_count,
                                 const ss_picture *picture, uint8_t *rgba) {
    drawing task = {.layers = layers, .layer_count = layer_count, .picture = picture};
    task.rgba = rgba;
    SS_TRY(ss_check_picture(job, picture));
    SS_TRY(ss_count_gaussians(job, layers, layer_count, &task.count));
    task.batch_count = ss_range_count(task.count, BATCH);
    return ss_gl_run_in_turns(job, &(ss_gl_steps){project_and_sort, draw_some, keep_easel}, &task);
}
