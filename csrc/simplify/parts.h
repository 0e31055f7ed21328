// What is done to each connected part of a mesh as a whole. Meshes come and go compact.
#pragma once

#include "simplify/half_edges.h"

// Removes the parts that have less than `share` of the whole area, but never the largest.
ss_status ss_remove_small_parts(ss_half_edges *mesh, double share);

ss_status ss_count_parts(const ss_half_edges *mesh, size_t *count);

// Closed parts that face inward are turned inside out, or else removed as cavities.
ss_status ss_orient_parts(ss_half_edges *mesh, bool removes_cavities);

// Turns over the open parts that mostly face away from the unit vector `up`.
ss_status ss_turn_sheets_up(ss_half_edges *mesh, vec3s up);

// Closes each hole whose rim is shorter than `longest`, and is too short to be its part's outline.
ss_status ss_fill_holes(ss_half_edges *mesh, float longest);
