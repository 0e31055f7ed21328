// Piles of points that all but coincide, as when a scanner's missed rays carry a little noise.
#pragma once

#include "geometry/kdtree.h"

// Sets `follows` for all but the first point of each pile; exact duplicates have it set already.
// The tree's ids are the points' own places in it, and `steps` how far each is from the one before.
ss_status ss_find_near_duplicates(ss_job *job, ss_arena *scratch, const ss_kdtree *tree,
                                  const float *steps, bool *follows);
