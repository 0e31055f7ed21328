// Poses a tree of joints by keyframes, with the interpolation that glTF 2.0 defines.
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum { SS_TRANSLATION, SS_ROTATION, SS_SCALE };
enum { SS_STEP, SS_LINEAR, SS_CUBIC };

// The top three rows of a matrix for column vectors.
typedef struct {
    double rows[3][4];
} ss_affine;

// A joint scales, turns by a quaternion (x, y, z, w) and then moves.
typedef struct {
    double translation[3], rotation[4], scale[3];
} ss_joint_pose;

// The keys of one property of one joint. A cubic key is a tangent, a value and a tangent.
typedef struct {
    int32_t joint, property, interpolation, key_count, first_time, first_value;
} ss_channel;

// A joint's frame is its parent's, times its base, times its pose.
typedef struct {
    size_t joint_count, channel_count, time_count, value_count;
    const int32_t *parents;        // each before its children, or -1
    const ss_affine *bases;        // what lies between a joint and its parent, and never moves
    const ss_joint_pose *defaults; // for the properties with no channel
    const ss_affine *unbind;       // from the model at rest to the joint's frame
    const ss_channel *channels;
    const float *times, *values;
} ss_clip;

// Writes each joint's matrix from rest to posed. A channel holds still outside its keys.
ss_status ss_clip_pose(ss_job *job, const ss_clip *clip, double seconds, ss_affine *transforms);
