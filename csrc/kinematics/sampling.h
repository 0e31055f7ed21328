// Samples some joints of a clip at many times.
#pragma once

#include "kinematics/rotation.h"
#include "play/clip.h"

typedef struct {
    size_t frame_count, joint_count;
    const double *times;   // of each frame, in seconds
    const int32_t *joints; // of the clip
    const double *pivots;  // x, y and z of each of those, at rest
    versors *turns;        // frames x joints: the rotation from rest, with any scale left out
    vec3s *places;         // frames x joints: where the pivot is
} ss_joint_samples;

ss_status ss_sample_joints(ss_job *job, const ss_clip *clip, const ss_joint_samples *samples);
