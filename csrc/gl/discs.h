// Surfels that stay on the device.
#pragma once

#include "draw/discs.h"
#include "gl/buffer.h"
#include "play/motion.h"

// The shaders share this layout.
typedef struct {
    vec3s position;
    float radius;
    vec3s normal;
    uint8_t color[3];
    uint8_t generated; // 0 or 255
} ss_disc;

typedef struct {
    ss_gl_buffer discs, blocks;
} ss_gl_page;

// Enough for 2^31 discs.
enum { SS_GL_MAX_PAGES = 33 };

// Starts zeroed. Delete it even after a failure.
typedef struct {
    ss_discs base;
    size_t page_size;
    ss_gl_page pages[SS_GL_MAX_PAGES];
    ss_gl_buffer staging;
} ss_gl_discs;

// Makes room for `count` discs in the first page, whose contents may be lost.
ss_status ss_gl_discs_reserve(ss_job *job, ss_gl_discs *discs, size_t count);

// Replaces the discs, and refuses surfels that cannot be drawn. For any thread.
ss_status ss_gl_discs_upload(ss_job *job, ss_gl_discs *discs, const ss_disc_arrays *surfels);

// Of discs that are all in the first page. For any thread.
ss_status ss_gl_discs_download(ss_job *job, ss_gl_discs *discs, const ss_surfel_arrays *out);

// For any thread.
void ss_gl_discs_delete(ss_gl_discs *discs);
