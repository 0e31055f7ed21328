#include "gl/render.h"

#include <epoxy/gl.h>

typedef struct {
    const ss_picture *picture;
    uint8_t *rgba;
    ss_gl_scene scene;
    ss_gl_canvas canvas;
    // The step at hand.
    int top;
    ss_gl_pass pass;
    ss_gl_cursor cursor;
} drawing;

static ss_gl_canvas spare_canvas; // Belongs to the OpenGL thread.

static ss_status take_canvas(ss_job *job, void *context) {
    drawing *task = context;
    task->canvas = spare_canvas;
    spare_canvas = (ss_gl_canvas){0};
    return ss_gl_canvas_fit(job, &task->canvas, task->picture->width, task->picture->height,
                            task->scene.placed.disc_count);
}

static void keep_canvas(void *context) {
    ss_gl_canvas_delete(&spare_canvas);
    spare_canvas = ((drawing *)context)->canvas;
}

static ss_gl_lens lens_of(const drawing *task) {
    const ss_picture *picture = task->picture;
    return (ss_gl_lens){(float)picture->width / 2, (float)picture->height / 2 - (float)task->top,
                        picture->focal_length};
}

static ss_status draw_batch(ss_job *job, void *context) {
    drawing *task = context;
    return ss_gl_canvas_draw(job, &task->canvas, lens_of(task), task->pass, &task->scene,
                             &task->cursor);
}

static ss_status finish_band(ss_job *job, void *context) {
    drawing *task = context;
    const ss_picture *picture = task->picture;
    SS_TRY(ss_gl_canvas_shade(job, &task->canvas, lens_of(task), picture->background));
    if (!task->rgba) {
        glFinish();
        return SS_OK;
    }
    const int left = picture->height - task->top;
    return ss_gl_canvas_read(job, &task->canvas,
                             left < task->canvas.height ? left : task->canvas.height,
                             task->rgba + (size_t)task->top * (size_t)picture->width * 4);
}

static ss_status draw_bands(ss_job *job, drawing *task) {
    SS_TRY(ss_gl_run(job, take_canvas, task));
    for (; task->top < task->picture->height; task->top += task->canvas.height) {
        for (task->pass = SS_GL_VISIBILITY; task->pass <= SS_GL_BLENDING; task->pass++) {
            for (task->cursor = (ss_gl_cursor){0};
                 task->cursor.span < task->scene.placed.span_count;) {
                SS_TRY(ss_job_poll(job));
                SS_TRY(ss_gl_run(job, draw_batch, task));
            }
        }
        SS_TRY(ss_gl_run(job, finish_band, task));
    }
    return SS_OK;
}

ss_status ss_gl_render(ss_job *job, const ss_layer *layers, size_t layer_count,
                       const ss_picture *picture, uint8_t *rgba) {
    SS_TRY(ss_check_picture(job, picture));
    drawing task = {.picture = picture};
    task.rgba = rgba;
    ss_status status = ss_gl_scene_open(job, layers, layer_count, &picture->viewpoint, &task.scene);
    if (status == SS_OK) {
        status = draw_bands(job, &task);
        ss_gl_release(keep_canvas, &task);
    }
    ss_gl_scene_close(&task.scene);
    return status;
}
