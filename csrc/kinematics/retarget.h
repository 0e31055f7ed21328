// Plays one skeleton's motion on another, whose feet stay where they are planted.
//
// All is in one space: x is the figure's left, y is up from the floor, z is ahead, and the unit is
// the length of a leg. A bone's frame is the rotation that takes it from a neutral stance, upright
// with its limbs hanging, to its rest pose. Two skeletons are in the same pose where their bones
// have turned equally from that stance.
#pragma once

#include "kinematics/posture.h"

enum { SS_MOST_LIMBS = 4, SS_SOLE_POINTS = 96 };

// A joint turns as a blend of two of the source's tracks. With `from` at -1, it follows its parent.
typedef struct {
    int32_t from, to;
    float share;
} ss_drive;

// Its axes are divided by its radii, so that they take a point into the unit ball.
typedef struct {
    int32_t joint;
    vec3s center, axes[3]; // at rest: across, along the spine, and ahead
} ss_ellipsoid;

// A point on the hull of a foot.
typedef struct {
    int32_t joint;
    vec3s place; // at rest
} ss_sole_point;

typedef struct {
    size_t joint_count, limb_count, foot_count, trunk_count;
    const int32_t *parents; // in depth-first order, with one root
    const vec3s *rest;
    const versors *frames;
    const ss_drive *drives;
    int32_t waist;               // where a quadruped's back may twist to let its feet stand, or -1
    int32_t steady;              // a joint whose branch does not tilt with the body for that, or -1
    const ss_limb_joints *limbs; // the first `foot_count` are legs, and the others arms
    const vec3s *hinges;         // of each limb, as for ss_bend_limb
    const int32_t *toes;         // for each foot, a joint that only bends upwards, or -1
    const ss_sole_point *soles;  // SS_SOLE_POINTS for each foot
    const ss_ellipsoid *trunk;   // what the arms keep out of
} ss_target;

typedef struct {
    size_t frame_count, track_count;
    float fps;
    versors alignment;          // applies to `turns`, which are in the source's own axes
    const versors *frames;      // of each track's bone, in those axes
    const versors *turns;       // frames x tracks, from rest
    const vec3s *places;        // frames x tracks
    const vec3s *path;          // for each frame, where the middle of the legs' sockets should be
    const float *ankle_heights; // frames x feet: the most by which an ankle is above its sole
    const uint8_t *contacts;    // frames x feet: whether it is planted
} ss_source_motion;

// Writes joints x frames `turns`, each relative to its parent's, and the root's place in each
// frame.
ss_status ss_retarget(ss_job *job, const ss_target *target, const ss_source_motion *source,
                      versors *turns, vec3s *root_places);
