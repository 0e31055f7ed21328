#include "gl/render.h"

#include "gl/turns.h"

#include <epoxy/gl.h>

typedef struct {
    const ss_layer *layers;
    size_t layer_count;
    const ss_picture *picture;
    uint8_t *rgba;
    ss_gl_scene scene;
    ss_gl_canvas canvas;
    // The step at hand.
    int top;
    ss_gl_pass pass;
    size_t piece;
} drawing;

static ss_gl_canvas spare_canvas; // Belongs to the OpenGL thread.

static ss_status start(ss_job *job, void *context) {
    drawing *task = context;
    const ss_picture *picture = task->picture;
    task->canvas = spare_canvas;
    spare_canvas = (ss_gl_canvas){0};
    SS_TRY(
        ss_gl_scene_open(job, task->layers, task->layer_count, &picture->viewpoint, &task->scene));
    return ss_gl_canvas_fit(job, &task->canvas, picture->width, picture->height,
                            task->scene.piece_count);
}

static void tidy(void *context) {
    drawing *task = context;
    ss_gl_scene_close(&task->scene);
    ss_gl_canvas_delete(&spare_canvas);
    spare_canvas = task->canvas;
}

static ss_gl_lens lens_of(const drawing *task) {
    const ss_picture *picture = task->picture;
    return (ss_gl_lens){(float)picture->width / 2, (float)picture->height / 2 - (float)task->top,
                        picture->focal_length};
}

static ss_status finish_band(ss_job *job, drawing *task) {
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

static ss_status step(ss_job *job, void *context, ss_gl_turn *turn) {
    drawing *task = context;
    const size_t first = task->piece;
    task->piece = ss_least(first + task->canvas.batch_size, task->scene.piece_count);
    if (first < task->piece) {
        ss_gl_pay(turn, (task->piece - first) * SS_GL_CLUSTER);
        return ss_gl_canvas_draw(job, &task->canvas, lens_of(task), task->pass, &task->scene, first,
                                 task->piece);
    }
    task->piece = 0;
    task->pass = task->pass == SS_GL_BLENDING ? SS_GL_FRONT_DEPTHS : task->pass + 1;
    if (task->pass != SS_GL_FRONT_DEPTHS) return SS_OK;
    SS_TRY(finish_band(job, task));
    task->top += task->canvas.height;
    turn->allowance = 0;
    turn->is_done = task->top >= task->picture->height;
    return SS_OK;
}

ss_status ss_gl_render(ss_job *job, const ss_layer *layers, size_t layer_count,
                       const ss_picture *picture, uint8_t *rgba) {
    SS_TRY(ss_check_picture(job, picture));
    drawing task = {.layers = layers, .layer_count = layer_count, .picture = picture};
    task.rgba = rgba;
    return ss_gl_run_in_turns(job, &(ss_gl_steps){start, step, tidy}, &task);
}
