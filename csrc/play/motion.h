// The main part of a frame: each block's matrix, split into the parts that blend well.
#pragma once

#include "play/warp.h"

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
    float bulges;     // 1 for a mode that has a stretch, and else 0
} ss_motion;

// A block's matrix in the model's units, for points that are measured from the plan's centre.
typedef struct {
    vec4s rows[3];
    bool keeps_shape; // it turns, moves, mirrors and scales evenly, and no more
} ss_placement;

typedef struct {
    ss_floats along[3];
} ss_vector_packet;

typedef struct {
    ss_motion *motions;       // for each block, and then each mode
    ss_placement *placements; // likewise
    bool stretched;           // false if every motion is rigid
    bool only_bulged;         // every block is rigid, so only modes stretch
    vec3s shift;              // a posed node is at shift + unit * node

    const ss_warper *warper;  // NULL unless the pose warps the surface
    ss_vector_packet *shifts; // by which that displaces the nodes of discs
} ss_split_pose;

// Whether the pose displaces any node of this tile before the blocks move it.
static inline bool ss_is_warped(const ss_split_pose *pose, size_t tile) {
    return pose->warper && tile < pose->warper->run_count && pose->warper->is_moved[tile];
}

ss_status ss_split_transforms(ss_job *job, const ss_plan *plan, const ss_transform *transforms,
                              ss_split_pose *pose);

// Whether these blocks all keep their shape and move together.
bool ss_move_as_one(const ss_plan *plan, const ss_split_pose *pose, const uint32_t *blocks,
                    size_t count);

// Whether what follows these motions needs the kernels that stretch, which are slower.
static inline bool ss_any_stretch(const ss_split_pose *pose, const uint32_t *motions,
                                  size_t count) {
    bool bulges = false;
    for (size_t k = 0; k < count && pose->stretched && pose->only_bulged; k++)
        bulges |= pose->motions[motions[k]].bulges > 0;
    return pose->only_bulged ? bulges : pose->stretched;
}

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

static inline vec4s ss_v4_madd(vec4s a, vec4s b, float scale) {
    return glms_vec4_add(a, glms_vec4_scale(b, scale));
}

// `w` is 1 for a point, and 0 for a vector.
static inline vec3s ss_stretched(const vec4s stretch[3], vec3s v, float w) {
    const vec4s rest = glms_vec4(v, w);
    return (vec3s){{glms_vec4_dot(stretch[0], rest), glms_vec4_dot(stretch[1], rest),
                    glms_vec4_dot(stretch[2], rest)}};
}

// The dual quaternion may have any length.
static inline vec3s ss_screwed(vec4s rotation, vec4s dual, vec3s point) {
    const vec3s axis = glms_vec3(rotation), slide = glms_vec3(dual);
    const vec3s half_move =
        v3_madd(v3_madd(v3_cross(axis, slide), slide, rotation.w), axis, -dual.w);
    return v3_madd(ss_rotate(rotation, point), half_move, 2 / glms_vec4_norm2(rotation));
}

static inline vec3s ss_moved(const ss_motion *motion, vec3s point) {
    return ss_screwed(motion->rotation, motion->dual, ss_stretched(motion->stretch, point, 1));
}

// The dual part that follows a rotation by twice `half_move`.
static inline vec4s ss_dual_of(vec4s rotation, vec3s half_move) {
    const vec3s axis = glms_vec3(rotation);
    return glms_vec4(v3_madd(v3_cross(half_move, axis), half_move, rotation.w),
                     -v3_dot(half_move, axis));
}

static inline vec3s ss_turn_normal(const ss_motion *motion, vec3s normal) {
    return (vec3s){{v3_dot(glms_vec3(motion->normals[0]), normal),
                    v3_dot(glms_vec3(motion->normals[1]), normal),
                    v3_dot(glms_vec3(motion->normals[2]), normal)}};
}
