// The stage that bends an elastic model's rods for a pose, and sets its modes.
#pragma once

#include "play/motion.h"

// `slopes` are those of a model of Gaussians, or NULL. Does nothing unless the model is elastic.
ss_status ss_plan_elastic(ss_job *job, ss_arena *arena, const vec3s *slopes, ss_plan *plan);

// The modes' motions and placements come after the blocks'. A mode has no scale or handedness, and
// the placement of its first block.
void ss_pose_modes(const ss_plan *plan, ss_split_pose *pose);
