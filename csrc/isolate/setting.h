// What the steps of ss_isolate share. Lengths are in the units of the cloud.
#pragma once

#include "cloud/cloud.h"
#include "isolate/isolate.h"

enum { SS_TERRAIN_SIDE = 96 };

// The ground, as heights over a plane.
typedef struct {
    vec3s origin, axes[3]; // the last is up, or zero if there is no ground
    float cell_size;
    float noise; // the standard deviation of the ground's points from the heights
    float heights[SS_TERRAIN_SIDE * SS_TERRAIN_SIDE];
} ss_terrain;

typedef enum { SS_UNDECIDED, SS_WALL, SS_GROUND, SS_SUBJECT } ss_role;

typedef struct {
    const ss_isolate_input *input;
    ss_cloud cloud; // an excerpt
    vec3s *normals;
    float *thicknesses;
    float *interests; // how likely each point is to be of what the capture was made for
    vec3s middle;
    float radius; // about the middle, of half the interest
    uint8_t *roles;
    ss_terrain *terrain;
    float subject_size;
    bool has_rival;
} ss_setting;

// planes.c: marks the walls, and sets the terrain's plane.
ss_status ss_find_planes(ss_job *job, ss_setting *setting);

// terrain.c: sets its heights.
ss_status ss_fit_terrain(ss_setting *setting);

// Over the terrain; infinite if there is none.
float ss_height_of(const ss_terrain *terrain, vec3s place);

// Within this height, a point may be of the ground.
static inline float ss_ground_band(const ss_terrain *terrain) {
    return 3.5F * terrain->noise;
}

// pieces.c: marks the subject above that band, and the ground that is clear of it.
ss_status ss_find_subject(ss_job *job, ss_setting *setting);

// membership.c: decides for each of the capture's points.
ss_status ss_find_members(ss_job *job, const ss_setting *setting, bool *is_subject);
