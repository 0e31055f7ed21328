// Trims a surface along the contours of its alpha masks, so that each cut is a border like any
// other: it gets an outline of small discs, and no link crosses it.
#pragma once

#include "bake/alpha_mask.h"

typedef struct {
    ss_source source;  // already welded and wound; with normals, and no other attribute
    uint32_t *parents; // for each triangle, rising: the triangle of the whole surface that holds it
    vec2s *weights;    // for each corner: those of the parent's second and third corners
    size_t cut_count;  // of the parents that lost some or all of their area
} ss_trimmed;

// `masks` has an entry for each material, zeroed where it has no alpha image. Contours are followed
// in steps of about `step`, in the source's units. Triangles that are of no part are left out.
ss_status ss_trim(ss_job *job, ss_arena *arena, const ss_surface *surface,
                  const ss_alpha_mask *masks, double step, ss_trimmed *trimmed);
