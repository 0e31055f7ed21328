// Catmull-Clark and Loop subdivision. Topology is turned into tables once; refining then only sums.
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef enum { SS_CATMULL_CLARK, SS_LOOP } ss_scheme;

// Face f has the corners [starts[f], starts[f + 1]).
typedef struct {
    size_t vertex_count, face_count;
    const uint32_t *starts, *corners;
} ss_polygons;

// Output r is the sum of weights[k] * input[sources[k]] over k in [starts[r], starts[r + 1]).
typedef struct {
    size_t input_count, output_count;
    uint32_t *starts, *sources;
    float *weights;
    // The rows [spans[s], spans[s + 1]) have the same weights, as most rows in a row do.
    size_t span_count;
    uint32_t *spans;
} ss_stencils;

enum { SS_MAX_ROUNDS = 12 };

typedef struct {
    int rounds;
    ss_stencils tables[SS_MAX_ROUNDS];
    // Quads or triangles after a round or more. A round keeps vertex v at index v, and the
    // children of a face stay together, in their parents' order.
    ss_polygons refined;
} ss_subdivision;

// Borders follow the "edge and corner" rule. `control` is checked here.
ss_status ss_subdivision_build(ss_job *job, ss_arena *arena, const ss_polygons *control,
                               ss_scheme scheme, int rounds, ss_subdivision *out);

// The table that takes the control vertices of a quad mesh to their Catmull-Clark limit positions.
ss_status ss_subdivision_limit(ss_job *job, ss_arena *arena, const ss_polygons *quads,
                               ss_stencils *out);

// Rows are `width` floats each, which is 4 or 8.
void ss_stencils_apply(const ss_stencils *table, int width, const float *input, float *output);

// Runs every round. `output` and `scratch` each hold refined.vertex_count rows.
void ss_subdivision_refine(const ss_subdivision *subdivision, int width, const float *control,
                           float *output, float *scratch);

// The same, after a round or more, from rows of 4 floats to points of 3, each moved by `shift`.
ss_status ss_subdivision_refine_points(const ss_subdivision *subdivision, const float *control,
                                       const float shift[3], float *points);
