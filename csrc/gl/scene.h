// A scene whose discs are on the device: each of its ss_discs starts an ss_gl_discs. It is drawn in
// pieces, each of which is the part of a cluster that one span has.
#pragma once

#include "draw/scene.h"
#include "gl/discs.h"

// The rows of a page that a shader sees at once, and the run of pieces that lie in them.
typedef struct {
    const ss_gl_page *page;
    size_t first_row, row_count, end_piece;
} ss_gl_window;

enum { SS_GL_SCENE_TABLES = 3 };

// Starts zeroed.
typedef struct {
    ss_arena arena;
    ss_scene placed;
    ss_gl_window *windows;
    size_t window_count, slice_count, piece_count;
    ss_gl_buffer tables[SS_GL_SCENE_TABLES];
} ss_gl_scene;

// Uploads a matrix for each block. Close the scene even if this fails.
ss_status ss_gl_scene_open(ss_job *job, const ss_layer *layers, size_t layer_count,
                           const ss_viewpoint *viewpoint, ss_gl_scene *scene);
void ss_gl_scene_close(ss_gl_scene *scene);

typedef ss_status ss_gl_pieces_fn(ss_job *job, const void *context, size_t first, size_t end);

// Calls `visit` for the pieces [first, end), a window at a time, with all that scene.glsl reads
// bound for the current program.
ss_status ss_gl_scene_visit(ss_job *job, const ss_gl_scene *scene, size_t first, size_t end,
                            ss_gl_pieces_fn *visit, const void *context);
