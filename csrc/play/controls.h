// The control points of the plan's cage.
#pragma once

#include "play/motion.h"

// Builds the cage, with its control points at rest.
ss_status ss_plan_cage(ss_job *job, ss_arena *arena, ss_plan *plan);

// Moves the feature points and solves for the control points, or skins a carrier's points.
void ss_pose_cage(const ss_plan *plan, const ss_split_pose *pose);
