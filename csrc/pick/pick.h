// Finds the points of a capture that lie under an outline on the screen.
#pragma once

#include "pick/outline.h"

enum { SS_PICK_LARGEST_SCREEN = 1 << 14 };

typedef struct {
    size_t count;
    const vec3s *positions, *normals;
    // Two standard deviations, for Gaussians.
    const float *radii;
    // Of Gaussians; NULL for discs. Rotations are w, x, y, z.
    const vec3s *scales;
    const float *rotations, *opacity;

    // Rows that take (x, y, z, 1) to a pixel's x and y times w, to w, and to the depth.
    vec4s to_x, to_y, to_w, to_depth;
    float nearest, furthest; // the range of depths in view
    int width, height;       // in pixels
} ss_pick_scene;

// Gives rising rows. With `visible_only`, it leaves out the points that others hide.
ss_status ss_pick(ss_job *job, ss_arena *arena, const ss_pick_scene *scene, ss_outline *outline,
                  bool visible_only, uint32_t **rows, size_t *count);

// The row that gives a place on the screen most of its colour, or SS_NONE if nothing shows there.
ss_status ss_pick_at(ss_job *job, const ss_pick_scene *scene, vec2s place, uint32_t *row);
