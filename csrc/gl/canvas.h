// Splats a scene onto a canvas. Draw all its pieces in each pass in turn, shade, and read the
// picture.
#pragma once

#include "gl/scene.h"

// In pixels: where the camera's axis meets the canvas, from its top left, and the focal length.
typedef struct {
    float axis_x, axis_y, focal_length;
} ss_gl_lens;

// The clusters that face the eye write their depths first, since they hide most of the others.
typedef enum { SS_GL_FRONT_DEPTHS, SS_GL_BACK_DEPTHS, SS_GL_BLENDING } ss_gl_pass;

enum { SS_GL_CANVAS_BUFFERS = 8 };

// Starts zeroed.
typedef struct {
    int width, height;
    size_t batch_size; // in pieces
    bool is_blank;
    ss_gl_buffer buffers[SS_GL_CANVAS_BUFFERS];
    unsigned lights, framebuffer, vertex_array, losses;
} ss_gl_canvas;

// Makes a blank canvas for a picture, or for a band of it if it is too high for the device. The
// canvas keeps its memory if it has that size already.
ss_status ss_gl_canvas_fit(ss_job *job, ss_gl_canvas *canvas, int width, int height,
                           size_t piece_count);

// Draws the scene's pieces [first, end), which are at most a batch. A pass starts with piece 0.
ss_status ss_gl_canvas_draw(ss_job *job, ss_gl_canvas *canvas, ss_gl_lens lens, ss_gl_pass pass,
                            const ss_gl_scene *scene, size_t first, size_t end);

// Makes the pixels, and leaves the canvas blank for the next band.
ss_status ss_gl_canvas_shade(ss_job *job, ss_gl_canvas *canvas, ss_gl_lens lens,
                             const uint8_t background[4]);

// The top `rows` rows, as sRGB bytes with straight alpha.
ss_status ss_gl_canvas_read(ss_job *job, ss_gl_canvas *canvas, int rows, uint8_t *rgba);

void ss_gl_canvas_delete(ss_gl_canvas *canvas);
