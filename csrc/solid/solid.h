// A mesh or a capture as a solid of voxels, whatever holes and inner surface it has. Lengths are in
// voxels, whose middles lie at whole numbers.
#pragma once

#include "bake/colors.h"
#include "cloud/cloud.h"

typedef struct {
    size_t count, face_count; // a capture has no faces
    const vec3s *places;      // its vertices or points
    const uint32_t *faces;
    const ss_rgb *colors;    // of a capture's points, or NULL
    const bool *is_left_out; // those that are no part of the shape, or NULL
} ss_shape;

typedef struct {
    // From the source's coordinates: less the origin, along the axes, over the size of a voxel.
    double origin[3], voxel_size;
    vec3s axes[3]; // the principal ones, longest first, and right-handed
    int sides[3];

    // Samples of the surface. The cloud's positions are in its own units, and `places` in voxels.
    ss_cloud cloud;
    vec3s *places;
    vec3s *normals;      // outward where the surface is seen; zero on a sheet
    vec3s *side_normals; // of a mesh: those of its faces, which may point inward; else NULL
    ss_rgb *colors;      // of a capture, or NULL
    bool *is_seen;       // from outside
    float reach;         // the usual distance to a sample's last neighbour
    float area;          // that is seen

    // For each voxel, x first: how far it is from the surface that is seen; negative outside.
    float *depths;
    float size; // the longest side of the box round the samples
} ss_solid;

ss_status ss_make_solid(ss_job *job, ss_arena *arena, const ss_shape *shape, ss_solid *solid);

// The steps of that: samples.c sets all but `is_seen`, `area` and `depths`.
ss_status ss_sample_shape(ss_job *job, ss_arena *arena, const ss_shape *shape, ss_solid *solid);
// carving.c sets the first two, turns the normals outward, and makes each depth 1 or -1.
ss_status ss_carve_solid(ss_job *job, ss_arena *arena, ss_solid *solid);

static inline size_t ss_voxel_count(const ss_solid *solid) {
    return (size_t)solid->sides[0] * (size_t)solid->sides[1] * (size_t)solid->sides[2];
}

// The nearest voxel. Those of the grid's rim lie outside, and are never next to an inside one.
static inline size_t ss_voxel_at(const ss_solid *solid, vec3s place) {
    size_t voxel = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const float at = place.raw[axis] + 0.5F;
        voxel = voxel * (size_t)solid->sides[axis] +
                (at > 0 ? (size_t)glm_min(at, (float)solid->sides[axis] - 1) : 0);
    }
    return voxel;
}

static inline vec3s ss_voxel_place(const ss_solid *solid, size_t voxel) {
    const size_t width = (size_t)solid->sides[0], row = voxel / width;
    const size_t layer = row / (size_t)solid->sides[1];
    return (vec3s){{(float)(voxel % width), (float)(row % (size_t)solid->sides[1]), (float)layer}};
}

// The k-th offset, x first, of a cube of voxels that goes `reach` to each side.
static inline vec3s ss_cube_offset(int k, int reach) {
    const int side = 2 * reach + 1, at[] = {k % side, k / side % side, k / side / side};
    return (vec3s){{(float)(at[0] - reach), (float)(at[1] - reach), (float)(at[2] - reach)}};
}

enum { SS_VOXEL_NEIGHBORS = 26 };

typedef struct {
    ptrdiff_t offset;
    vec3s way;
    float length;
} ss_voxel_step;

void ss_list_voxel_steps(const ss_solid *solid, ss_voxel_step steps[SS_VOXEL_NEIGHBORS]);

// Trilinear.
float ss_depth_at(const ss_solid *solid, vec3s place);

// Climbs in depth across the unit vector `along`, which may be zero, by at most `limit`.
vec3s ss_centered(const ss_solid *solid, vec3s place, vec3s along, float limit);

// How far the solid goes on from `place` along the unit vector `way`.
float ss_room_along(const ss_solid *solid, vec3s place, vec3s way);

// The share of the samples that are seen which have the outside close on both sides.
float ss_sheet_share(const ss_solid *solid);

static inline vec3s ss_way_in_solid(const ss_solid *solid, vec3s way) {
    return (vec3s){
        {v3_dot(way, solid->axes[0]), v3_dot(way, solid->axes[1]), v3_dot(way, solid->axes[2])}};
}

static inline vec3s ss_way_in_source(const ss_solid *solid, vec3s way) {
    return v3_madd(v3_madd(v3_scale(solid->axes[0], way.x), solid->axes[1], way.y), solid->axes[2],
                   way.z);
}

static inline vec3s ss_to_solid(const ss_solid *solid, vec3s place) {
    // Squared distances stay finite.
    for (int axis = 0; axis < 3; axis++) {
        const double at = (place.raw[axis] - solid->origin[axis]) / solid->voxel_size;
        place.raw[axis] = (float)(at < -1e15 ? -1e15 : at > 1e15 ? 1e15 : at);
    }
    return ss_way_in_solid(solid, place);
}

static inline vec3s ss_from_solid(const ss_solid *solid, vec3s place) {
    place = ss_way_in_source(solid, place);
    for (int axis = 0; axis < 3; axis++)
        place.raw[axis] = (float)(place.raw[axis] * solid->voxel_size + solid->origin[axis]);
    return place;
}

static inline vec3s ss_place_in_cloud(const ss_solid *solid, vec3s place) {
    return v3_scale(ss_from_solid(solid, place), (float)(1 / solid->cloud.unit));
}

static inline float ss_reach2_in_cloud(const ss_solid *solid, float reach) {
    return glm_pow2(reach * (float)(solid->voxel_size / solid->cloud.unit));
}

// The nearest that passes `filter`, which may be NULL, or SS_NONE if there is none within reach.
static inline uint32_t ss_nearest_sample(const ss_solid *solid, vec3s place, float reach,
                                         ss_kd_filter *filter, const void *context) {
    return ss_kdtree_nearest(&solid->cloud.sites.tree, ss_place_in_cloud(solid, place),
                             ss_reach2_in_cloud(solid, reach), filter, context);
}
