// Labels at places all over a mesh, for where its vertices are too few to carry them.
#pragma once

#include "bake/blocks.h"

struct ss_landmarks {
    size_t count;
    const vec3s *positions, *normals; // in the source's units
    const int32_t *labels;            // a label, or SS_SOFT
    const float *margins;             // how far each is from where its label ends, in any one unit
    double spacing;                   // of the grid that they were sampled on
};

// Changes the labels that the vertices gave to those of the landmarks nearby, by a vote that keeps
// the borders smooth. Surface with no landmark near keeps its own.
ss_status ss_follow_landmarks(ss_job *job, const ss_hardness *hardness);
