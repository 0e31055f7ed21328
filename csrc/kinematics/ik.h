// Inverse kinematics: two bones in closed form, and longer chains by damped least squares.
#pragma once

#include "kinematics/posture.h"

// The angle in radians by which a limb is bent, which is zero when it is straight.
float ss_limb_bend(const ss_posture *posture, ss_limb_joints limb);

// How far apart its ends would be with another bend.
float ss_limb_span(const ss_posture *posture, ss_limb_joints limb, float bend);

// Bends a limb, by `least` to `most` radians, and swings it so that its end comes nearest to
// `goal`. The limb flexes by a positive turn about `hinge`, which is given as it is at rest.
void ss_bend_limb(const ss_posture *posture, ss_limb_joints limb, vec3s hinge, vec3s goal,
                  float least, float most);

typedef struct {
    int32_t joint;       // what is to be at the place
    int32_t first;       // the highest joint that turns for it
    int32_t lower;       // the middle joint where the two are the ends of a limb, or else -1
    int32_t carrier;     // a joint whose branch is moved where turning is not enough, or -1
    int32_t keeps_level; // whether the joint is left with no turn, so that a foot stays flat
    vec3s place;
    vec3s hinge;      // of a limb, as for ss_bend_limb
    vec3s pole;       // a place towards which the elbow or knee points
    float pole_share; // how much of the way it goes there, from 0 to 1
} ss_goal;

// Meets each goal in turn, as nearly as the bones allow.
ss_status ss_meet_goals(ss_job *job, const ss_posture *posture, const ss_goal *goals, size_t count);
