// Carries each joint's motion on to its children.
#pragma once

#include "play/motion.h"

// Replaces each matrix by the product of those from its root down to it. A root's parent is -1, and
// the joints may come in any order.
ss_status ss_chain_joints(ss_job *job, size_t count, const int32_t *parents,
                          ss_transform *matrices);
