// Control points that are refined into a surface.
#pragma once

#include "geometry/subdivision.h"
#include "geometry/vec.h"

// A point and the rotation that it carries. Both are refined alike.
typedef struct {
    vec4s position; // w is unused
    vec4s rotation; // a quaternion, x y z w
} ss_cage_point;

enum { SS_CAGE_WIDTH = sizeof(ss_cage_point) / sizeof(float) };

typedef struct {
    size_t point_count;
    ss_subdivision subdivision;
    ss_stencils limit; // from control points to their limit positions
    // The points to pass through, the control points that do so, and room for the solver.
    ss_cage_point *targets, *controls, *reached;
    ss_cage_point *refined, *scratch; // one for each refined vertex
} ss_cage;

// A cage whose control points are given. It has no targets, and is not solved.
ss_status ss_cage_from_controls(ss_job *job, ss_arena *arena, const ss_polygons *control,
                                ss_scheme scheme, int rounds, ss_cage *cage);

// A quad cage whose Catmull-Clark surface passes through given points.
ss_status ss_cage_build(ss_job *job, ss_arena *arena, size_t point_count, const uint32_t *quads,
                        size_t quad_count, int rounds, ss_cage *cage);

// From `targets` to `controls`.
void ss_cage_solve(const ss_cage *cage);

// From `controls` to `refined`.
void ss_cage_refine(const ss_cage *cage);
