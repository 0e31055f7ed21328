// The edges of a plan's links.
#pragma once

#include "play/plan.h"

// Lists them in the plan, and makes the first link along each its owner.
ss_status ss_find_link_edges(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_plan *plan);
