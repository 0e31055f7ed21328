// Layers of discs that are on the device, and the matrices that take them into one view.
#pragma once

#include "gl/discs.h"
#include "gl/program.h"

// A palette starts with the new and the soft discs, which no block moves.
enum { SS_GL_UNMOVED = 2 };

typedef struct {
    // Drawn in the runs [first, end) of `ranges`, each disc moved by its block's transform.
    const ss_gl_discs *rest;
    const uint32_t *ranges;
    size_t range_count;
    const ss_transform *transforms;
    size_t block_count;
    // A frame's soft and new discs, drawn whole, and how much they have grown. May be NULL.
    const ss_gl_discs *soft;
    float coarsening;
    // sRGB for new discs, for soft ones, and for each block; NULL for their own colours.
    const uint8_t *palette;
    // A disc at the depth z weighs min(a + b z, c + d z), clipped to 0 and 1. Below 1/2 it shrinks.
    float fade[4];
} ss_gl_layer;

typedef struct {
    double eye[3];
    double axes[3][3]; // The directions to the right, down and ahead.
} ss_gl_viewpoint;

typedef struct {
    const ss_gl_discs *discs;
    size_t first, end, first_placement, placement_count;
    const float *fade;
} ss_gl_span;

// Starts zeroed.
typedef struct {
    ss_arena arena;
    double scale; // from the model's units to the view's
    ss_gl_span *spans;
    size_t span_count, disc_count;
    ss_gl_buffer placements;
} ss_gl_scene;

// Uploads a matrix for each block. Close the scene even if this fails. Both are for any thread.
ss_status ss_gl_scene_open(ss_job *job, const ss_gl_layer *layers, size_t layer_count,
                           const ss_gl_viewpoint *viewpoint, ss_gl_scene *scene);
void ss_gl_scene_close(ss_gl_scene *scene);

// How far a walk over the discs has come. Starts zeroed.
typedef struct {
    size_t span, passed;
} ss_gl_cursor;

// Runs the current program, which has scene.glsl in it, on the next `count` discs or all that are
// left, in no order and with no barrier.
ss_status ss_gl_scene_sweep(ss_job *job, const ss_gl_scene *scene, ss_gl_cursor *cursor,
                            size_t count);
