// The steps of ss_retarget, in their order. They trust what it has checked.
#pragma once

#include "kinematics/retarget.h"

typedef struct {
    const ss_target *target;
    const ss_source_motion *source;
    versors *turns; // frames x joints
    vec3s *places;  // frames x joints
    vec3s *offsets; // frames x feet: from where the copied pose has a foot to where it should be
    float *holds;   // frames x feet: how firmly it must be there, from 0 to 1
    vec3s *swings;  // frames x limbs: the small turn that takes an arm out of the trunk
} ss_retargeting;

static inline ss_posture ss_posture_at(const ss_retargeting *work, size_t frame) {
    const size_t count = work->target->joint_count;
    return (ss_posture){count, work->target->parents, work->turns + frame * count,
                        work->places + frame * count};
}

// Where a point that is fixed to a joint lies.
static inline vec3s ss_carried(const ss_target *target, const ss_posture *posture, int32_t joint,
                               vec3s at_rest) {
    const vec3s lever = v3_sub(at_rest, target->rest[joint]);
    return v3_add(posture->places[joint], q_rotate(posture->turns[joint], lever));
}

// The height of a foot's lowest point.
float ss_sole_height(const ss_target *target, const ss_posture *posture, size_t foot);

// Gives each bone the direction and the twist that it has in the source.
void ss_copy_pose(const ss_retargeting *work, size_t frame);

// Fills one foot's offsets and holds, for all frames.
void ss_lock_foot(const ss_retargeting *work, size_t foot);

// Moves the body and the legs, so that the feet are at their offsets.
void ss_plant_feet(const ss_retargeting *work, size_t frame);

// The first fills a frame's swings. The second applies those round a frame.
void ss_find_swings(const ss_retargeting *work, size_t frame);
void ss_swing_arms(const ss_retargeting *work, size_t frame);
