#include "gl/scene.h"

#include <epoxy/gl.h>
#include <string.h>

// Their numbers are their bindings.
enum { PLACEMENTS, SLICES, FIRST_PIECES, CLUSTERS };
// A sweep numbers the discs of all pieces in 32 bits.
enum { MOST_PIECES = UINT32_MAX / SS_GL_CLUSTER };

// The part of a span that lies in one window, as in scene.glsl. Its rows are those of the page.
typedef struct {
    uint32_t first, end, first_placement, placement_count;
    float fade[4];
} slice;

typedef struct {
    ss_gl_scene *scene;
    size_t window_size;
    slice *slices; // NULL while they are being counted
    uint32_t *first_pieces;
} slicing;

static void add_slice(const slicing *task, const ss_span *span, slice part, ss_gl_window window) {
    ss_gl_scene *scene = task->scene;
    part.first_placement = (uint32_t)span->first_placement;
    part.placement_count = (uint32_t)span->placement_count;
    memcpy(part.fade, span->fade, sizeof part.fade);
    task->slices[scene->slice_count] = part;
    task->first_pieces[scene->slice_count] = (uint32_t)scene->piece_count;
    scene->piece_count += (part.end - 1) / SS_GL_CLUSTER - part.first / SS_GL_CLUSTER + 1;
    const ss_gl_window *last =
        scene->window_count ? &scene->windows[scene->window_count - 1] : NULL;
    scene->window_count +=
        !last || last->page != window.page || last->first_row != window.first_row;
    window.end_piece = scene->piece_count;
    scene->windows[scene->window_count - 1] = window;
}

static void slice_span(const slicing *task, const ss_span *span) {
    const ss_gl_discs *discs = (const ss_gl_discs *)span->discs;
    for (size_t row = span->first; row < span->end; task->scene->slice_count++) {
        const size_t first = row % discs->page_size, page_start = row - first;
        const size_t page_rows = ss_least(discs->base.count - page_start, discs->page_size);
        const size_t start = first - first % task->window_size;
        const size_t rows = ss_least(page_rows - start, task->window_size);
        const size_t end = ss_least(span->end - page_start, start + rows);
        if (task->slices)
            add_slice(task, span, (slice){.first = (uint32_t)first, .end = (uint32_t)end},
                      (ss_gl_window){&discs->pages[row / discs->page_size], start, rows, 0});
        row = page_start + end;
    }
}

static void slice_spans(const slicing *task) {
    task->scene->slice_count = 0;
    for (size_t i = 0; i < task->scene->placed.span_count; i++)
        slice_span(task, &task->scene->placed.spans[i]);
}

ss_status ss_gl_scene_open(ss_job *job, const ss_layer *layers, size_t layer_count,
                           const ss_viewpoint *viewpoint, ss_gl_scene *scene) {
    const ss_scene *placed = &scene->placed;
    SS_TRY(ss_make_scene(job, &scene->arena, layers, layer_count, viewpoint, &scene->placed));
    const size_t clusters =
        ss_gl_current_device().max_window_bytes / (SS_GL_CLUSTER * sizeof(ss_disc));
    slicing task = {.scene = scene, .window_size = (clusters ? clusters : 1) * SS_GL_CLUSTER};
    slice_spans(&task);
    SS_ALLOC(&scene->arena, task.slices, scene->slice_count);
    SS_ALLOC(&scene->arena, task.first_pieces, scene->slice_count);
    SS_ALLOC(&scene->arena, scene->windows, scene->slice_count);
    slice_spans(&task);
    if (scene->piece_count > MOST_PIECES)
        return SS_FAIL(job, SS_PAST_LIMIT, "the picture has too many surfels; give a detail");
    const ss_gl_contents contents[SS_GL_SCENE_TABLES] = {
        [PLACEMENTS] = {placed->placement_count * sizeof(ss_disc_placement), placed->placements},
        [SLICES] = {scene->slice_count * sizeof(slice), task.slices},
        [FIRST_PIECES] = {scene->slice_count * sizeof(uint32_t), task.first_pieces}};
    return ss_gl_buffers_create(job, scene->tables, contents, SS_GL_SCENE_TABLES);
}

void ss_gl_scene_close(ss_gl_scene *scene) {
    for (int name = 0; name < SS_GL_SCENE_TABLES; name++)
        ss_gl_buffer_delete(&scene->tables[name]);
    ss_arena_free(&scene->arena);
}

static ss_status bind_window(ss_job *job, const ss_gl_scene *scene, const ss_gl_window *window) {
    const ss_gl_page *page = window->page;
    const size_t first = window->first_row, count = window->row_count;
    const bool has_blocks = page->blocks.bytes > 0;
    glUniform3ui(1, (GLuint)first, (GLuint)scene->slice_count, has_blocks);
    SS_TRY(ss_gl_buffer_bind_table(job, &page->clusters, CLUSTERS, SS_GL_UVEC4));
    SS_TRY(
        ss_gl_buffer_bind(job, &page->discs, 0, first * sizeof(ss_disc), count * sizeof(ss_disc)));
    return ss_gl_buffer_bind(job, has_blocks ? &page->blocks : &page->discs, 1,
                             first * sizeof(int32_t), count * sizeof(int32_t));
}

ss_status ss_gl_scene_visit(ss_job *job, const ss_gl_scene *scene, size_t first, size_t end,
                            ss_gl_pieces_fn *visit, const void *context) {
    for (unsigned name = 0; name < SS_GL_SCENE_TABLES; name++)
        SS_TRY(ss_gl_buffer_bind_table(job, &scene->tables[name], name,
                                       name == FIRST_PIECES ? SS_GL_UINT : SS_GL_UVEC4));
    for (const ss_gl_window *window = scene->windows; first < end; window++) {
        if (window->end_piece <= first) continue;
        const size_t next = ss_least(window->end_piece, end);
        SS_TRY(bind_window(job, scene, window));
        SS_TRY(visit(job, context, first, next));
        first = next;
    }
    return SS_OK;
}
