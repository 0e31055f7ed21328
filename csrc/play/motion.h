// The main part of a frame: each block's matrix, split into the parts that blend well.
#pragma once

#include "play/plan.h"
#include "records/frame.h"

// In the plan's units: a point is stretched, and then moved by the dual quaternion (Kavan et al.,
// "Geometric Skinning with Approximate Dual Quaternion Blending", 2008). The shaders share this
// layout.
typedef struct {
    vec4s rotation, dual;
    vec4s stretch[3]; // the rows of an affine map
    vec4s normals[3]; // the rows of the matrix for normals
    float scale;      // of a disc: the largest stretch
    float handedness; // -1 for a mirror image
    float soft_scale; // what it gives to the soft discs that follow it
    float unused;
} ss_motion;

// A block's matrix in the model's units, for points that are measured from the plan's centre.
typedef struct {
    vec4s rows[3];
    bool keeps_shape; // it turns, moves, mirrors and scales evenly, and no more
} ss_placement;

typedef struct {
    ss_motion *motions;       // for each block
    ss_placement *placements; // likewise
    bool stretched;           // false if every matrix is rigid
    vec3s shift;              // a posed node is at shift + unit * node
} ss_split_pose;

ss_status ss_split_transforms(ss_job *job, const ss_plan *plan, const ss_transform *transforms,
                              ss_split_pose *pose);

// Whether these blocks all keep their shape and move together.
bool ss_move_as_one(const ss_plan *plan, const ss_split_pose *pose, const uint32_t *blocks,
                    size_t count);

// The least over some transforms, so that callers can skip their slower checks.
typedef struct {
    double size;      // the Frobenius norm of the linear part
    double roundness; // the determinant's size, over the cube of that norm
} ss_soundness;

// Zeros if one is not affine, does not fit float32, or scales past the limit.
ss_soundness ss_survey_transforms(const ss_transform *transforms, size_t count);

// How much the transform scales a disc.
double ss_largest_stretch(const ss_transform *transform);

// The quaternion may have any length.
static inline vec3s ss_rotate(vec4s rotation, vec3s v) {
    const vec3s axis = glms_vec3(rotation);
    const vec3s inner = v3_madd(v3_cross(axis, v), v, rotation.w);
    return v3_madd(v, v3_cross(axis, inner), 2 / glms_vec4_norm2(rotation));
}

static inline vec3s ss_turn_normal(const ss_motion *motion, vec3s normal) {
    return (vec3s){{v3_dot(glms_vec3(motion->normals[0]), normal),
                    v3_dot(glms_vec3(motion->normals[1]), normal),
                    v3_dot(glms_vec3(motion->normals[2]), normal)}};
}
