// Discs in main memory, in clusters that are culled and sent to tiles as one.
#pragma once

#include "draw/scene.h"
#include "geometry/disc_bounds.h"

enum { SS_CLUSTER = 64 };

// Up to SS_CLUSTER rows of one placement, which end where the next cluster starts.
typedef struct {
    ss_disc_bounds bounds;
    uint32_t first, placement;
} ss_cluster;

typedef struct {
    ss_discs base;
    ss_disc_arrays arrays;
    ss_cluster *clusters; // One more marks the end.
    size_t cluster_count;
    bool is_closed;
} ss_clustered;

// It decides how much work goes into making clusters compact.
typedef enum {
    SS_OF_MODEL, // at rest; runs of them are drawn, which should start at multiples of SS_WINDOW
    SS_OF_FRAME, // the soft and new ones, which need no survey
    SS_KEPT,     // bare ones, which are drawn whole and move as one
    SS_CLOSED,   // the same, of a surface whose backs never show, which are then left out
    SS_PASSING,  // bare ones, for one picture
} ss_disc_use;

// The result points into the arrays, and into `arena`.
ss_status ss_cluster_discs(ss_job *job, ss_arena *arena, const ss_disc_arrays *arrays,
                           ss_disc_use use, ss_clustered *out);

// The part of a cluster that one of a scene's spans draws.
typedef struct {
    const ss_span *span;
    const ss_disc_arrays *arrays;
    const ss_disc_bounds *bounds;
    const ss_disc_placement *placement;
    uint32_t first, end;
} ss_piece;

// All of a scene's, for a scene whose ss_discs each start an ss_clustered.
typedef struct {
    const ss_scene *scene;
    uint32_t *starts, *first_clusters; // for each span
    size_t count;
} ss_pieces;

ss_status ss_list_pieces(ss_job *job, ss_arena *arena, const ss_scene *scene, ss_pieces *pieces);

ss_piece ss_piece_at(const ss_pieces *pieces, size_t index);

// In the view.
static inline vec3s ss_placed(const ss_disc_placement *placement, vec3s point) {
    const vec4s offset = glms_vec4(v3_scale(v3_sub(point, placement->pivot), placement->size), 1);
    const vec4s *rows = placement->rows;
    vec3s placed;
    for (int k = 0; k < 3; k++)
        placed.raw[k] = v3_dot(glms_vec3(rows[k]), glms_vec3(offset)) + rows[k].w;
    return placed;
}

// How far the piece's spheres reach from its middle along a direction of the view, in units of it.
static inline float ss_piece_reach(const ss_piece *piece, vec3s direction) {
    const vec4s *rows = piece->placement->rows;
    float reach = piece->bounds->radius * v3_length(direction);
    for (int k = 0; k < 3; k++) {
        const vec3s column = {{rows[0].raw[k], rows[1].raw[k], rows[2].raw[k]}};
        reach += fabsf(v3_dot(column, direction)) * piece->bounds->half_size.raw[k];
    }
    return reach * piece->placement->size;
}
