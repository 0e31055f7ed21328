// Surfels that stay on the device.
#pragma once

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
    size_t count, page_size;
    ss_gl_page pages[SS_GL_MAX_PAGES];
    ss_gl_buffer staging;
    // Of uploaded discs: a point among them, and how thick their surface is taken to be.
    vec3s pivot;
    float typical_radius;
} ss_gl_discs;

typedef struct {
    size_t count;
    const vec3s *positions, *normals;
    const float *radii;
    const uint8_t *colors, *generated;
    const int32_t *block; // NULL if all are soft
} ss_gl_surfels;

// Makes room for `count` discs in the first page, whose contents may be lost.
ss_status ss_gl_discs_reserve(ss_job *job, ss_gl_discs *discs, size_t count);

// Replaces the discs, and refuses surfels that cannot be drawn. For any thread.
ss_status ss_gl_discs_upload(ss_job *job, ss_gl_discs *discs, const ss_gl_surfels *surfels);

// Of discs that are all in the first page. For any thread.
ss_status ss_gl_discs_download(ss_job *job, ss_gl_discs *discs, const ss_surfel_arrays *out);

// For any thread.
void ss_gl_discs_delete(ss_gl_discs *discs);
