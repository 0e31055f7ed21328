// Ends that the Reeb graph does not have: those of fused limbs, and those added to a creature. The
// bones that are there stay as they are.
#pragma once

#include "autorig/bones.h"

// Two limbs that have grown together were found by one end. Each gets its own.
void ss_split_fused_ends(ss_bones *all, ss_extremities *found);

// A chain of bones for what sticks out towards the surfel `end`.
ss_status ss_add_extra_limb(ss_arena *arena, ss_bones *all, uint32_t end);
