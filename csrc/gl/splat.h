// Splats discs from device buffers onto a canvas. Draw every disc in the visibility pass, then
// every disc in the blending pass, in as many calls as suits, and read the picture.
#pragma once

#include "gl/buffer.h"

#include <stdint.h>

typedef struct {
    double eye[3];
    float axes[3][3];      // The directions to the right, down and ahead.
    float focal_length;    // In pixels.
    float axis_x, axis_y;  // Where the camera's axis meets the canvas, in pixels from its top left.
    float far;             // No disc reaches further ahead.
    float typical_radius;  // How thick a surface is taken to be. It must not jump between frames.
    uint8_t background[4]; // sRGB with straight alpha.
} ss_gl_view;

typedef struct {
    const ss_gl_buffer *buffer;
    size_t offset;
    int stride;
} ss_gl_attribute;

typedef struct {
    size_t count;
    // 3 floats, 3 floats, 1 float and 3 sRGB bytes for each disc.
    ss_gl_attribute positions, normals, radii, colors;
    // No disc is wider on the canvas, in pixels. INFINITY is safe, but slower to draw.
    float widest;
} ss_gl_discs;

typedef enum { SS_GL_VISIBILITY, SS_GL_BLENDING } ss_gl_pass;

// Starts zeroed.
typedef struct {
    int width, height;
    unsigned textures[6], framebuffers[4], vertex_array;
} ss_gl_canvas;

// Blanks the canvas. It keeps its memory if it has that size already.
ss_status ss_gl_canvas_clear(ss_job *job, ss_gl_canvas *canvas, int width, int height);

ss_status ss_gl_canvas_draw(ss_job *job, const ss_gl_canvas *canvas, const ss_gl_view *view,
                            ss_gl_pass pass, const ss_gl_discs *discs);

// The top `rows` rows, as sRGB bytes with straight alpha.
ss_status ss_gl_canvas_read(ss_job *job, const ss_gl_canvas *canvas, const ss_gl_view *view,
                            int rows, uint8_t *rgba);

void ss_gl_canvas_delete(ss_gl_canvas *canvas);
