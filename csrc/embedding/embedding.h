// A mesh that is embedded in a model's surfels, and so takes on their poses. Its faces are divided
// where the surface is soft, and each of its points is either hard or has a stencil.
#pragma once

#include "base/arena.h"
#include "geometry/kdtree.h"
#include "records/frame.h"
#include "records/model.h"

// In spacings: no stencil has a surfel that is further from its point.
#define SS_STENCIL_REACH 3.F

typedef struct {
    size_t vertex_count, face_count;
    const vec3s *vertices;
    const uint32_t *faces;
    const uint32_t *surfel_faces; // the one that each surfel lies on
} ss_embedded_source;

typedef struct {
    size_t point_count; // the source's vertices come first
    vec3s *points;
    uint32_t *seeds; // for each point: the nearest surfel along the surface
    int32_t *blocks; // or -1

    bool *is_divided; // for each face of the source, which pieces then replace
    size_t piece_count;
    uint32_t *pieces;  // three points each
    uint32_t *origins; // their faces
    vec3s *shares;     // for each corner of a piece: its barycentric coordinates there
} ss_embedding;

ss_status ss_embed_mesh(ss_job *job, ss_arena *arena, const ss_model *model,
                        const ss_embedded_source *source, ss_embedding *out);

// The steps of that, and what they share.
typedef struct {
    const ss_model *model;
    const ss_embedded_source *source;
    ss_embedding *out;
    ss_kdtree surfels, nodes; // the soft surfels, and the hard ones that links lead to
    bool *is_loose;           // soft, with no link, so it may follow any surface that is close
    uint32_t *welded;         // for each vertex: the first one at its place
    uint32_t *point_faces;    // for each point after the vertices
} ss_embedder;

// tessellation.c sets the points and the pieces, and seeds.c the rest.
ss_status ss_tessellate(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_embedder *task);
ss_status ss_seed_points(ss_job *job, ss_arena *arena, ss_embedder *task);

ss_status ss_check_embedding_model(ss_job *job, const ss_model *model);

// By their blend weights. Either may be SS_NONE, which is like any.
bool ss_move_alike(const ss_model *model, uint32_t a, uint32_t b);

enum { SS_STENCIL_SIZE = 20 };

// A moving least-squares plane through some surfels (Lancaster and Salkauskas 1981), as weights
// for a place on it and for its two tangents.
typedef struct {
    uint32_t surfels[SS_STENCIL_SIZE];
    int16_t weights[SS_STENCIL_SIZE][3]; // of the offsets from the first surfel
    mat3s rest;                          // the tangents and their normal
    vec3s offset;                        // of the point from that place, along those three
    uint32_t block;                      // the strongest there
    uint32_t has_plane;                  // or else it turns with that block
} ss_stencil;

ss_status ss_make_stencils(ss_job *job, ss_arena *arena, const ss_model *model, const vec3s *points,
                           const uint32_t *seeds, size_t count, ss_stencil **stencils);

typedef struct {
    const vec3s *soft;              // the model's soft surfels, posed
    const ss_transform *transforms; // of its blocks
    vec3s *positions;               // out: for each stencil
    vec3s *normal_maps; // out: the three columns of a matrix for normals, each for all in turn
} ss_stencil_pose;

ss_status ss_apply_stencils(ss_job *job, const ss_model *model, const ss_stencil *stencils,
                            size_t count, const ss_stencil_pose *pose);

// A warp of the mesh's own vertices. Its points then take their displacement from their faces,
// since surfels miss what is finer than the spacing, such as the fold between two lips.
typedef struct {
    const int32_t *faces; // for each stencil: its point's face of the warp, or -1
    const vec3s *shares;  // and its barycentric coordinates there
    bool is_flat;         // its shading is
    const vec3s *shifts;  // of the warp's points
    const vec3s *warped;  // the soft surfels, warped and then posed
} ss_stencil_warp;

// Adds that to what ss_apply_stencils gave for the pose with no warp.
ss_status ss_warp_stencils(ss_job *job, const ss_model *model, const ss_stencil *stencils,
                           size_t count, const ss_stencil_warp *warp, const ss_stencil_pose *pose);

// What the weights are in units of.
#define SS_STENCIL_UNIT (1 / 16384.F)

// Perpendicular to two tangents, and as long as they are in the mean.
static inline vec3s ss_third_axis(vec3s u, vec3s v) {
    const float size = v3_length(u) + v3_length(v) + 1e-30F;
    const vec3s across = v3_cross(v3_scale(u, 1 / size), v3_scale(v, 1 / size));
    return v3_scale(across, size / sqrtf(v3_length(across) + 1e-20F));
}
