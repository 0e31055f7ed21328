// A displacement of many points, held by few of them. Each anchor adds a vector to the points round
// it, by Wendland's compactly supported radial basis function (1995). Anchors come in levels, each
// of half the reach of the last, and are chosen greedily where the error is greatest (Sorkine and
// Cohen-Or, "Least-squares Meshes", 2004). Those of the last level reach only their own points.
#pragma once

#include "base/arena.h"
#include "geometry/vec.h"

enum { SS_ANCHOR_LEVELS = 16 };

typedef struct {
    size_t point_count;
    const vec3s *points; // finite
    float reach;         // of the first level

    uint32_t *starts; // level k has the anchors in [starts[k], starts[k + 1])
    uint32_t *rows;
    vec3s *vectors;
} ss_anchors;

// Chooses the reach and the anchors, which then give each displacement within `tolerance`.
ss_status ss_fit_anchors(ss_job *job, ss_arena *arena, const vec3s *displacements, float tolerance,
                         ss_anchors *anchors);

// Adds to `displacements`. There are `count` anchors, whose indices are not trusted.
ss_status ss_spread_anchors(ss_job *job, const ss_anchors *anchors, size_t count,
                            vec3s *displacements);
