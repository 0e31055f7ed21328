// The samples are words in storage buffers, which discs reach with atomics (Schuetz, Kerbl and
// Wimmer, "Rendering Point Clouds with Compute Shaders and Vertex Order Optimization", 2021). The
// clusters that survive culling are dispatched indirectly. A small disc is filled by one compute
// invocation. Large ones are queued for the rasteriser.
#include "gl/canvas.h"

#include "base/parallel.h"

#include <epoxy/gl.h>
#include <string.h>

SS_SHARED_GLSL(srgb_glsl, "srgb.glsl");
SS_SHARED_GLSL(lighting_glsl, "lighting.glsl");
SS_SHARED_GLSL(ellipse_glsl, "ellipse.glsl");
SS_SHARED_GLSL(splatting_glsl, "disc_splatting.glsl");
SS_GLSL(disc_glsl, "disc.glsl");
SS_GLSL(owner_glsl, "owner.glsl");
SS_GLSL(scene_glsl, "scene.glsl");
SS_GLSL(canvas_glsl, "canvas.glsl");
SS_GLSL(culling_glsl, "culling.glsl");
SS_GLSL(cull_glsl, "cluster_cull.glsl");
SS_GLSL(projected_glsl, "splat_ellipse.glsl");
SS_GLSL(project_glsl, "splat_project.glsl");
SS_GLSL(sums_glsl, "splat_sums.glsl");
SS_GLSL(sample_glsl, "splat_sample.glsl");
SS_GLSL(small_glsl, "splat_small.glsl");
SS_GLSL(large_glsl, "splat_large.glsl");
SS_GLSL(tiles_glsl, "splat_tiles.glsl");
SS_GLSL(shade_glsl, "splat_shade.glsl");
SS_GLSL(resolve_glsl, "resolve.glsl");

// As in the shaders: samples for a pixel and for a tile, each way, and the layouts.
enum { SAMPLES = 2, TILE = 8, SUM_BYTES = 6 * 4, QUEUE_START = 16, QUEUED_BYTES = 48 };
enum { NO_DEPTH = 0x70000000 };

// A band holds a 1920 x 1080 picture, in 520 MB, and the queue takes up to 100 MB. Narrow pictures
// get no higher bands than the 16,384 rows of a texture allow.
enum { BAND_PIXELS = 1 << 21, MOST_BAND_ROWS = 4096 };

// In pieces. The queue has room for all the discs of a batch. Each window's list starts at the
// place of its first piece, with room for the three words of its dispatch.
enum { HARDWARE_BATCH = 1 << 13, SOFTWARE_BATCH = 1 << 8 };
enum { PIECE_QUEUE_BYTES = SS_GL_CLUSTER * QUEUED_BYTES, PIECE_LIST_WORDS = 4 };

// Those up to LISTS are bound in this order, after the scene's two.
enum { DEPTHS, SURFACES, FRINGES, TILES, QUEUE, LISTS, PIXELS, STAGING, FIRST_BINDING = 2 };

#define COMMON srgb_glsl, lighting_glsl, ellipse_glsl, splatting_glsl, projected_glsl
#define PIECES COMMON, disc_glsl, owner_glsl, scene_glsl, canvas_glsl, culling_glsl
#define SMALL(defines)                                                                             \
    {                                                                                              \
        .name = "splatting",                                                                       \
        .compute = {defines, PIECES, project_glsl, sums_glsl, sample_glsl, small_glsl},            \
    }
#define LARGE(defines)                                                                             \
    {                                                                                              \
        .name = "large splatting",                                                                 \
        .vertex = {defines, "#define VERTEX", COMMON, project_glsl, large_glsl},                   \
        .fragment = {defines, COMMON, canvas_glsl, sums_glsl, sample_glsl, large_glsl},            \
    }

static ss_gl_program culling = {.name = "culling", .compute = {PIECES, cull_glsl}};
// For depths, and for blending.
static ss_gl_program small_discs[] = {SMALL("#define VISIBILITY"), SMALL("#define GATHERS")};
static ss_gl_program large_discs[] = {LARGE("#define VISIBILITY"), LARGE("")};
static ss_gl_program tiling = {.name = "tiling",
                               .compute = {"#define WORDS uvec4", canvas_glsl, tiles_glsl}};
static ss_gl_program shading = {
    .name = "shading", .compute = {"#define WORDS uvec4", COMMON, canvas_glsl, shade_glsl}};
static ss_gl_program filtering = {.name = "filtering",
                                  .compute = {"#define DISCS", srgb_glsl, resolve_glsl}};

static int columns_of(const ss_gl_canvas *canvas) {
    return canvas->width * SAMPLES;
}

// The filter reaches one sample past a pixel. With those rows, bands of a picture meet unseen.
static int rows_of(const ss_gl_canvas *canvas) {
    return canvas->height * SAMPLES + 2;
}

static size_t tiles_along(int samples) {
    return ss_range_count((size_t)samples, TILE);
}

static size_t tile_count(const ss_gl_canvas *canvas) {
    return tiles_along(columns_of(canvas)) * tiles_along(rows_of(canvas));
}

static size_t pixel_bytes(const ss_gl_canvas *canvas, int rows) {
    return 4 * (size_t)canvas->width * (size_t)rows;
}

static size_t list_bytes(size_t pieces) {
    return pieces * PIECE_LIST_WORDS * sizeof(GLuint);
}

static size_t queue_bytes(size_t pieces) {
    return QUEUE_START + pieces * PIECE_QUEUE_BYTES;
}

// Of the fewest equal bands that fit.
static int band_height(const ss_gl_device *device, int width, int height) {
    const size_t tile_row_bytes = tiles_along(width * SAMPLES) * TILE * TILE * SUM_BYTES;
    const size_t tile_rows = device->max_window_bytes / tile_row_bytes;
    const size_t most = ss_least(((tile_rows ? tile_rows : 1) * TILE - 2) / SAMPLES,
                                 ss_least(BAND_PIXELS / (size_t)width, MOST_BAND_ROWS));
    return (int)ss_range_count((size_t)height, ss_range_count((size_t)height, most));
}

static ss_status create(ss_job *job, ss_gl_canvas *canvas) {
    const size_t tiles = tile_count(canvas), samples = tiles * TILE * TILE;
    const size_t sizes[] = {[DEPTHS] = 4 * samples,
                            [SURFACES] = SUM_BYTES * samples,
                            [FRINGES] = SUM_BYTES * samples,
                            [TILES] = 4 * tiles,
                            [PIXELS] = pixel_bytes(canvas, canvas->height)};
    for (int name = 0; name <= PIXELS; name++)
        SS_TRY(ss_gl_buffer_create(job, &canvas->buffers[name], sizes[name], NULL));
    glGenTextures(1, &canvas->lights);
    glBindTexture(GL_TEXTURE_2D, canvas->lights);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA16F, columns_of(canvas), rows_of(canvas));
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);

    glGenFramebuffers(1, &canvas->framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, canvas->framebuffer);
    glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, columns_of(canvas));
    glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, rows_of(canvas));

    glGenVertexArrays(1, &canvas->vertex_array);
    glBindVertexArray(canvas->vertex_array);
    glVertexBindingDivisor(0, 1);
    for (GLuint location = 0; location < QUEUED_BYTES / 16; location++) {
        glEnableVertexAttribArray(location);
        glVertexAttribIFormat(location, 4, GL_UNSIGNED_INT, 16 * location);
        glVertexAttribBinding(location, 0);
    }
    return ss_gl_check(job, "making a canvas");
}

ss_status ss_gl_canvas_fit(ss_job *job, ss_gl_canvas *canvas, int width, int height,
                           size_t piece_count) {
    const ss_gl_device device = ss_gl_current_device();
    height = band_height(&device, width, height);
    if (canvas->width != width || canvas->height != height || canvas->losses != ss_gl_losses()) {
        ss_gl_canvas_delete(canvas);
        *canvas = (ss_gl_canvas){.width = width, .height = height, .losses = ss_gl_losses()};
        const ss_status status = create(job, canvas);
        if (status != SS_OK) ss_gl_canvas_delete(canvas);
        SS_TRY(status);
    }
    ss_gl_buffer *buffers = canvas->buffers;
    for (int name = DEPTHS; name <= FRINGES && !canvas->is_blank; name++)
        ss_gl_buffer_fill(&buffers[name], buffers[name].bytes, name == DEPTHS ? NO_DEPTH : 0);
    canvas->is_blank = true;
    const size_t room = (device.max_window_bytes - QUEUE_START) / PIECE_QUEUE_BYTES;
    canvas->batch_size = ss_least(ss_least(device.hardware ? HARDWARE_BATCH : SOFTWARE_BATCH,
                                           ss_least(room ? room : 1, device.max_groups)),
                                  (piece_count / SOFTWARE_BATCH + 1) * SOFTWARE_BATCH);
    SS_TRY(ss_gl_buffer_reserve(job, &buffers[LISTS], list_bytes(canvas->batch_size)));
    return ss_gl_buffer_reserve(job, &buffers[QUEUE], queue_bytes(canvas->batch_size));
}

// With the buffers of canvas.glsl.
static ss_status use(ss_job *job, const ss_gl_canvas *canvas, ss_gl_program *program) {
    SS_TRY(ss_gl_use(job, program));
    for (unsigned name = DEPTHS; name <= TILES; name++)
        SS_TRY(ss_gl_buffer_bind(job, &canvas->buffers[name], FIRST_BINDING + name, 0,
                                 canvas->buffers[name].bytes));
    return SS_OK;
}

static ss_status use_with_lens(ss_job *job, const ss_gl_canvas *canvas, ss_gl_program *program,
                               ss_gl_lens lens) {
    SS_TRY(use(job, canvas, program));
    glUniform1ui(2, (GLuint)tiles_along(columns_of(canvas)));
    glUniform3f(3, lens.axis_x * SAMPLES, lens.axis_y * SAMPLES + 1, lens.focal_length * SAMPLES);
    glUniform2f(4, (float)columns_of(canvas), (float)rows_of(canvas));
    return SS_OK;
}

// For both of these, `batch` points to the batch's first piece.
static ss_status cull_pieces(ss_job *job, const void *batch, size_t first, size_t end) {
    glUniform1ui(5, (GLuint)(first - *(const size_t *)batch) * PIECE_LIST_WORDS);
    return ss_gl_sweep_unordered(job, first, end, NULL, 0);
}

static ss_status splat_listed(ss_job *job, const void *batch, size_t first, size_t end) {
    (void)job, (void)end;
    const size_t before = first - *(const size_t *)batch;
    glUniform1ui(5, (GLuint)before * PIECE_LIST_WORDS);
    glDispatchComputeIndirect((GLintptr)list_bytes(before));
    return SS_OK;
}

static ss_status splat_queued(ss_job *job, const ss_gl_canvas *canvas, ss_gl_program *program,
                              ss_gl_lens lens) {
    SS_TRY(use_with_lens(job, canvas, program, lens));
    glBindFramebuffer(GL_FRAMEBUFFER, canvas->framebuffer);
    glViewport(0, 0, columns_of(canvas), rows_of(canvas));
    glBindVertexArray(canvas->vertex_array);
    glBindVertexBuffer(0, canvas->buffers[QUEUE].id, QUEUE_START, QUEUED_BYTES);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, canvas->buffers[QUEUE].id);
    glDrawArraysIndirect(GL_TRIANGLE_STRIP, NULL);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    return ss_gl_check(job, "drawing surfels");
}

ss_status ss_gl_canvas_draw(ss_job *job, ss_gl_canvas *canvas, ss_gl_lens lens, ss_gl_pass pass,
                            const ss_gl_scene *scene, size_t first, size_t end) {
    if (first == 0 && pass != SS_GL_FRONT_DEPTHS) {
        SS_TRY(use(job, canvas, &tiling));
        SS_TRY(ss_gl_sweep(job, 0, tile_count(canvas), NULL, 0));
    }
    canvas->is_blank = false;

    // The queue starts with the command that draws it: its corners, its instances, and two zeros.
    const ss_gl_buffer *queue = &canvas->buffers[QUEUE], *lists = &canvas->buffers[LISTS];
    ss_gl_buffer_fill(queue, QUEUE_START, 0);
    ss_gl_buffer_fill(lists, list_bytes(end - first), 0);
    SS_TRY(ss_gl_buffer_bind(job, queue, FIRST_BINDING + QUEUE, 0, queue_bytes(end - first)));
    SS_TRY(ss_gl_buffer_bind(job, lists, FIRST_BINDING + LISTS, 0, list_bytes(end - first)));

    SS_TRY(use_with_lens(job, canvas, &culling, lens));
    glUniform1ui(6, pass);
    SS_TRY(ss_gl_scene_visit(job, scene, first, end, cull_pieces, &first));
    glMemoryBarrier(GL_ALL_BARRIER_BITS);

    SS_TRY(use_with_lens(job, canvas, &small_discs[pass == SS_GL_BLENDING], lens));
    glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, lists->id);
    SS_TRY(ss_gl_scene_visit(job, scene, first, end, splat_listed, &first));
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    return splat_queued(job, canvas, &large_discs[pass == SS_GL_BLENDING], lens);
}

ss_status ss_gl_canvas_shade(ss_job *job, ss_gl_canvas *canvas, ss_gl_lens lens,
                             const uint8_t background[4]) {
    SS_TRY(use_with_lens(job, canvas, &shading, lens));
    glBindImageTexture(0, canvas->lights, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA16F);
    SS_TRY(ss_gl_sweep(job, 0, tile_count(canvas) * TILE * TILE / 4, NULL, 0));
    canvas->is_blank = true;

    SS_TRY(ss_gl_use(job, &filtering));
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, canvas->lights);
    glUniform1ui(1, (GLuint)canvas->width);
    glUniform4ui(2, background[0], background[1], background[2], background[3]);
    SS_TRY(ss_gl_sweep(job, 0, (size_t)canvas->width * (size_t)canvas->height,
                       SS_GL_STREAMS({0, &canvas->buffers[PIXELS], 4})));
    return ss_gl_check(job, "shading a picture");
}

ss_status ss_gl_canvas_read(ss_job *job, ss_gl_canvas *canvas, int rows, uint8_t *rgba) {
    return ss_gl_buffer_copy_out(job, &canvas->buffers[PIXELS], pixel_bytes(canvas, rows),
                                 &canvas->buffers[STAGING], rgba);
}

void ss_gl_canvas_delete(ss_gl_canvas *canvas) {
    for (int name = 0; name < SS_GL_CANVAS_BUFFERS; name++)
        ss_gl_buffer_delete(&canvas->buffers[name]);
    if (canvas->losses == ss_gl_losses()) {
        glDeleteTextures(1, &canvas->lights);
        glDeleteFramebuffers(1, &canvas->framebuffer);
        glDeleteVertexArrays(1, &canvas->vertex_array);
    }
    *canvas = (ss_gl_canvas){0};
}
