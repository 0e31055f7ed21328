// The warp: what shapes, examples and a followed mesh do to the surface at rest. Lengths are in the
// plan's units.
//
// A surfel takes the displacement of its place on a triangle of control points. Off that triangle,
// or on a smooth one, it also follows their deformation gradients (James, "Phong Deformation",
// 2020).
#pragma once

#include "play/plan.h"
#include "records/frame.h"

// The deformation gradient at a control point is `turn` after `stretch`.
typedef struct {
    mat3s change; // that gradient less the identity
    versors turn; // only Gaussians get these two
    mat3s stretch;
} ss_warp_frame;

// The least-squares fit of one gradient.
typedef struct {
    uint32_t point;
    float thickness; // how much the normal counts, which no neighbour on a sheet shows
    mat3s spread, inverse;
} ss_warp_fit;

typedef struct {
    const ss_plan *plan;
    bool splits_frames;
    bool *is_framed; // for each soft node: it needs the gradients
    size_t run_nodes, run_count;
    bool *has_riders; // for each run of nodes

    size_t frame_count;
    uint32_t *frame_of; // for each control point
    ss_warp_fit *fits;
    uint32_t *starts, *neighbors; // of each frame

    // Of the latest pose.
    bool is_active, was_active; // whether it displaces any control point, and the one before did
    vec3s *shifts;              // for each control point
    ss_warp_frame *frames;
    bool *is_moved; // for each run; the back end's to write
} ss_warper;

// `is_turned` has the soft nodes whose orientation is wanted, or is NULL where that is all of them.
ss_status ss_warper_open(ss_job *job, ss_arena *arena, const ss_plan *plan, size_t run_nodes,
                         const bool *is_turned, ss_warper *warper);

ss_status ss_warp_controls(ss_job *job, ss_warper *warper, ss_pose pose);

static inline const uint32_t *ss_warp_corners(const ss_warper *warper, size_t node) {
    return warper->plan->model.warp.corners + 3 * node;
}

static inline bool ss_rides_warp(const ss_warper *warper, size_t node) {
    return node < warper->plan->model.soft_count && *ss_warp_corners(warper, node) != SS_NONE;
}

static inline const ss_warp_frame *ss_warp_frame_at(const ss_warper *warper, size_t node, int k) {
    return &warper->frames[warper->frame_of[ss_warp_corners(warper, node)[k]]];
}

// From a rider's place on its triangle to the rider, in the model's units.
static inline vec3s ss_warp_offset(const ss_model *model, size_t node) {
    vec3s offset = {0};
    for (size_t k = 3 * node; k < 3 * node + 3; k++)
        offset = v3_madd(offset,
                         v3_sub(model->positions[node], model->warp.points[model->warp.corners[k]]),
                         model->warp.weights[k]);
    return offset;
}

// The displacement of a rider.
static inline vec3s ss_warp_shift(const ss_warper *warper, size_t node) {
    const ss_model *model = &warper->plan->model;
    const uint32_t *corners = ss_warp_corners(warper, node);
    const float *weights = model->warp.weights + 3 * node;
    vec3s shift = {0}, bend = {0};
    for (int k = 0; k < 3; k++)
        shift = v3_madd(shift, warper->shifts[corners[k]], weights[k]);
    if (!warper->is_framed[node]) return shift;
    const vec3s offset = ss_warp_offset(model, node);
    for (int k = 0; k < 3; k++) {
        const vec3s from_corner = v3_sub(model->positions[node], model->warp.points[corners[k]]);
        const vec3s lever = model->warp.is_smooth ? glms_vec3_center(offset, from_corner) : offset;
        bend = v3_madd(bend, glms_mat3_mulv(ss_warp_frame_at(warper, node, k)->change, lever),
                       weights[k]);
    }
    return v3_madd(shift, bend, (float)(1 / warper->plan->unit));
}
