// Surfels that stay on the device.
#pragma once

#include "draw/discs.h"
#include "gl/program.h"
#include "play/motion.h"

// The shaders share this layout.
typedef struct {
    vec3s position;
    float radius;
    vec3s normal;
    uint8_t color[3];
    uint8_t generated; // 0 or 255
} ss_disc;

// A cluster is that many rows of a page, which are culled as one and drawn by one work group.
enum { SS_GL_CLUSTER = SS_GL_GROUP_SIZE };

typedef struct {
    ss_gl_buffer discs, blocks, clusters;
} ss_gl_page;

// Enough for 2^31 discs.
enum { SS_GL_MAX_PAGES = 33 };

// Starts zeroed. Delete it even after a failure.
typedef struct {
    ss_discs base;
    size_t page_size;
    ss_gl_page pages[SS_GL_MAX_PAGES];
    ss_gl_buffer staging;
    ss_gl_buffer wanted; // of a frame that was posed here: its count of new surfels
} ss_gl_discs;

// Makes room for `count` discs in the first page, whose contents may be lost.
ss_status ss_gl_discs_reserve(ss_job *job, ss_gl_discs *discs, size_t count);

// Bounds the clusters of a page's first `count` discs, which must be done before they are drawn.
ss_status ss_gl_page_bound(ss_job *job, ss_gl_page *page, size_t count);

// Replaces the discs, and refuses surfels that cannot be drawn. For any thread.
ss_status ss_gl_discs_upload(ss_job *job, ss_gl_discs *discs, const ss_disc_arrays *surfels);

// Of discs that are all in the first page. For any thread.
ss_status ss_gl_discs_download(ss_job *job, ss_gl_discs *discs, const ss_surfel_arrays *out);

// For any thread.
void ss_gl_discs_delete(ss_gl_discs *discs);
