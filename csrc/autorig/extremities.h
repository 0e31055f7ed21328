// The source on the head, the ends of the limbs, and the harmonic function between them.
#pragma once

#include "autorig/body.h"

// Each of two fused pairs has one end more than was found.
enum { SS_MAX_PEAKS = 32, SS_MAX_ENDS = SS_MAX_PEAKS + SS_MAX_CHOSEN + 2 };

// A local maximum of distance. Its persistence is how far it stands above the highest pass that
// leads to a higher one (Edelsbrunner et al. 2000).
typedef struct {
    uint32_t surfel;
    float persistence;
} ss_peak;

typedef struct {
    uint32_t source;  // the surfel on the head that distances are measured from
    float *distances; // from the source
    float size;       // the largest of them
    size_t count;
    ss_peak ends[SS_MAX_ENDS];
} ss_extremities;

// Those whose persistence is `share` of the size or more, most persistent first.
ss_status ss_find_peaks(ss_job *job, ss_arena *arena, const ss_body *body, uint32_t source,
                        float share, ss_extremities *found);

ss_status ss_guess_head(ss_job *job, ss_arena *arena, const ss_body *body, uint32_t *head);

// With the head that the input asks for, and without the ends that it removes.
ss_status ss_find_extremities(ss_job *job, ss_arena *arena, const ss_body *body,
                              const ss_autorig_input *input, ss_extremities *found);

// Appends the input's added ends, except those that are at a known end already.
ss_status ss_add_extremities(ss_job *job, ss_arena *arena, const ss_body *body,
                             const ss_autorig_input *input, ss_extremities *found, bool *is_known);

size_t ss_nearest_end(const ss_body *body, const ss_extremities *found, vec3s place);

// A height for each surfel: zero at the source, and a maximum at each extremity.
ss_status ss_solve_harmonic(ss_job *job, ss_arena *arena, const ss_body *body,
                            const ss_extremities *found, float **heights);
