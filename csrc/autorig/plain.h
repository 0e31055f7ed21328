// A skeleton for any shape, after Aujay, Hétroy, Lazarus and Depraz, "Harmonic skeleton for
// realistic character animation" (2007). plain.c runs the steps.
#pragma once

#include "autorig/path.h"

// Writes the skeleton in the solid's coordinates, and the rig's head, extremities and findings.
ss_status ss_rig_plain_shape(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                             const ss_solid *solid, ss_skeleton *skeleton, ss_autorig *rig);

// bones.c: bones along the branches, in the body's coordinates.
void ss_add_plain_bones(const ss_body *body, ss_reeb *reeb, float size, ss_skeleton *skeleton);
