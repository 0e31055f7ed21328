// Layers of discs, and the matrices that take them into one view, on any device.
#pragma once

#include "base/arena.h"
#include "draw/discs.h"
#include "draw/picture.h"
#include "records/frame.h"

typedef struct {
    // Drawn in the runs [first, end) of `ranges`, each disc moved by its block's transform.
    const ss_discs *rest;
    const uint32_t *ranges;
    size_t range_count;
    const ss_transform *transforms;
    size_t block_count;
    // A frame's soft and new discs, drawn whole, and how much they have grown. May be NULL.
    const ss_discs *soft;
    float coarsening;
    // sRGB for new discs, for soft ones, and for each block; NULL for their own colours.
    const uint8_t *palette;
    // A disc at the depth z weighs min(a + b z, c + d z), clipped to 0 and 1. Below 1/2 it shrinks.
    float fade[4];
    // Once it is posed, all of it is turned by this 3 x 3 rotation, if any, and then shifted.
    const double *turn;
    double shift[3];
} ss_layer;

// As in scene.glsl. The matrix leaves its scale to `size`, so that float32 holds any model, and
// turns about `pivot`, so that a model far from the origin moves smoothly too.
typedef struct {
    vec4s rows[3];
    vec3s pivot;
    float size, grain, handedness, unused; // `grain` is the typical radius, in the view
    uint8_t color[3], is_colored;
} ss_disc_placement;

typedef struct {
    const ss_discs *discs;
    size_t first, end, first_placement, placement_count;
    float fade[4]; // for depths in the view
} ss_span;

typedef struct {
    double scale; // from the model's units to the view's
    ss_span *spans;
    ss_disc_placement *placements;
    size_t span_count, placement_count, disc_count;
} ss_scene;

ss_status ss_make_scene(ss_job *job, ss_arena *arena, const ss_layer *layers, size_t layer_count,
                        const ss_viewpoint *viewpoint, ss_scene *scene);

// A camera is framed by how far a scene reaches along this many directions.
enum { SS_REACHES = 6 };
