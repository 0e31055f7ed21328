// Subdivision tables that stay on the device, and refining from buffer to buffer.
#pragma once

#include "geometry/subdivision.h"
#include "gl/buffer.h"

// These start zeroed. Delete them even after a failed upload.
typedef struct {
    const ss_stencils *host; // must stay
    ss_gl_buffer starts, sources, weights;
} ss_gl_stencils;

typedef struct {
    int rounds;
    size_t refined_count;
    ss_gl_stencils tables[SS_MAX_ROUNDS];
} ss_gl_subdivision;

ss_status ss_gl_subdivision_upload(ss_job *job, const ss_subdivision *subdivision,
                                   ss_gl_subdivision *out);

// The twin of ss_subdivision_refine: `output` and `scratch` each hold refined_count rows, of
// `width` floats each, 4 or 8. This changes the program and the bindings.
ss_status ss_gl_subdivision_refine(ss_job *job, const ss_gl_subdivision *subdivision, int width,
                                   const ss_gl_buffer *control, const ss_gl_buffer *output,
                                   const ss_gl_buffer *scratch);

void ss_gl_subdivision_delete(ss_gl_subdivision *subdivision);

// Uploads, refines and reads back in one go. For any thread.
ss_status ss_gl_refine_once(ss_job *job, const ss_subdivision *subdivision, int width,
                            const float *control, float *output);
