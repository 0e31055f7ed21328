// Rigs a biped or a quadruped.
#pragma once

#include "autorig/autorig.h"

// Writes the skeleton in the solid's coordinates, and the rig's head, extremities, marks and
// doubts. Leaves the skeleton empty if the shape is no figure.
ss_status ss_rig_figure(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                        const ss_solid *solid, ss_skeleton *skeleton, ss_autorig *rig);

// extra_limbs.c: adds bones from the figure to the input's added places, and appends those to the
// rig's extremities.
ss_status ss_add_extra_limbs(ss_job *job, const ss_autorig_input *input, const ss_solid *solid,
                             ss_skeleton *skeleton, ss_autorig *rig);

// The sample that is nearest to one of the user's places. Fails, with its name, if that is far.
ss_status ss_sample_at(ss_job *job, const ss_solid *solid, vec3s place, const char *name,
                       vec3s *sample);
