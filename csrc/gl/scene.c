#include "gl/scene.h"

#include <epoxy/gl.h>

static ss_status upload(ss_job *job, void *context) {
    ss_gl_scene *scene = context;
    return ss_gl_buffer_create(job, &scene->placements,
                               scene->placed.placement_count * sizeof(ss_disc_placement),
                               scene->placed.placements);
}

ss_status ss_gl_scene_open(ss_job *job, const ss_layer *layers, size_t layer_count,
                           const ss_viewpoint *viewpoint, ss_gl_scene *scene) {
    SS_TRY(ss_make_scene(job, &scene->arena, layers, layer_count, viewpoint, &scene->placed));
    return ss_gl_run(job, upload, scene);
}

static void release(void *placements) {
    ss_gl_buffer_delete(placements);
}

void ss_gl_scene_close(ss_gl_scene *scene) {
    if (scene->placements.id) ss_gl_release(release, &scene->placements);
    ss_arena_free(&scene->arena);
}

ss_status ss_gl_scene_sweep(ss_job *job, const ss_gl_scene *scene, ss_gl_cursor *cursor,
                            size_t count) {
    SS_TRY(ss_gl_buffer_bind_table(job, &scene->placements, 0, SS_GL_UVEC4));
    while (count && cursor->span < scene->placed.span_count) {
        const ss_span *span = &scene->placed.spans[cursor->span];
        const ss_gl_discs *discs = (const ss_gl_discs *)span->discs;
        const size_t page_size = discs->page_size, next = span->first + cursor->passed;
        const ss_gl_page *page = &discs->pages[next / page_size];
        const size_t first = next % page_size;
        const size_t taken = ss_least(ss_least(span->end - next, page_size - first), count);
        const bool has_blocks = page->blocks.bytes > 0;
        glUniform4fv(10, 1, span->fade);
        glUniform3ui(1, (GLuint)span->first_placement, (GLuint)span->placement_count, has_blocks);
        SS_TRY(ss_gl_sweep_unordered(
            job, first, first + taken,
            SS_GL_STREAMS({0, &page->discs, sizeof(ss_disc)},
                          {1, has_blocks ? &page->blocks : &page->discs, sizeof(int32_t)})));
        count -= taken;
        cursor->passed += taken;
        if (next + taken == span->end) *cursor = (ss_gl_cursor){cursor->span + 1, 0};
    }
    return SS_OK;
}
