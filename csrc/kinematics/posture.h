// A tree of joints in one pose, which the solvers edit.
#pragma once

#include "base/job.h"
#include "kinematics/rotation.h"

#include <stddef.h>

// Joints are in depth-first order, so that each one's branch is the run of joints that it starts.
typedef struct {
    size_t count;
    const int32_t *parents; // -1 at a root
    versors *turns;         // from rest, in the world's axes
    vec3s *places;          // the pivots
} ss_posture;

// A shoulder, an elbow and a wrist, or a hip, a knee and an ankle.
typedef struct {
    int32_t upper, lower, end;
} ss_limb_joints;

ss_status ss_check_tree(ss_job *job, size_t count, const int32_t *parents);

// Whether `joint` is `ancestor` or lies in its branch. Either may be out of range.
bool ss_is_in_branch(size_t count, const int32_t *parents, int32_t joint, int32_t ancestor);

bool ss_is_limb(size_t count, const int32_t *parents, ss_limb_joints limb);

// Turns a joint and its branch about its pivot.
void ss_turn_branch(const ss_posture *posture, int32_t joint, versors turn);

void ss_move_branch(const ss_posture *posture, int32_t joint, vec3s shift);
