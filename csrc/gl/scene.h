// A scene whose discs are on the device: each of its ss_discs starts an ss_gl_discs.
#pragma once

#include "draw/scene.h"
#include "gl/discs.h"
#include "gl/program.h"

// Starts zeroed.
typedef struct {
    ss_arena arena;
    ss_scene placed;
    ss_gl_buffer placements;
} ss_gl_scene;

// Uploads a matrix for each block. Close the scene even if this fails. Both are for any thread.
ss_status ss_gl_scene_open(ss_job *job, const ss_layer *layers, size_t layer_count,
                           const ss_viewpoint *viewpoint, ss_gl_scene *scene);
void ss_gl_scene_close(ss_gl_scene *scene);

// How far a walk over the discs has come. Starts zeroed.
typedef struct {
    size_t span, passed;
} ss_gl_cursor;

// Runs the current program, which has scene.glsl in it, on the next `count` discs or all that are
// left, in no order and with no barrier.
ss_status ss_gl_scene_sweep(ss_job *job, const ss_gl_scene *scene, ss_gl_cursor *cursor,
                            size_t count);
