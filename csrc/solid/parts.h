// Gives each place of a solid to a bone, and finds where the surface is soft round the joints.
#pragma once

#include "solid/skeleton.h"
#include "solid/solid.h"

// Where a bone meets its parent.
typedef struct {
    vec3s normal;    // of the plane through the joint that parts them, towards the bone
    float radius;    // of the bone at its joint
    float width;     // of the soft surface to either side
    float hard;      // the bone's surface is hard from this many widths on
    bool is_stubby;  // so short that its neighbours may meet
    bool is_sunken;  // as a haunch is, which is joined to its parent wherever they meet
    uint32_t next;   // a bone that goes on from its tip, or 0
    bool is_lowered; // a biped's arm, which then lies against the ribs
    bool is_bare;    // a root that starts outside, as one on the floor does, has no surface
    bool goes_on;    // from its parent's tip
} ss_joint;

// Two bones that the surface is tied to. Surface that shares neither is apart, though it may touch.
typedef struct {
    int32_t bones[2];
} ss_ties;

typedef struct {
    const ss_solid *solid;
    const ss_skeleton *skeleton;
    ss_joint *joints;
    uint16_t *owners; // a bone for each voxel
    int32_t *bones;   // and for each sample
    // The samples at which two bones' surfaces are joined, and those bones, the later first.
    ss_kdtree seams;
    ss_ties *seam_ties;
    float widest;
} ss_parts;

// joints.c
ss_status ss_measure_joints(ss_arena *arena, ss_parts *parts);
// The bone of a place that the flood gave to `owner`, by the planes of the joints near it.
uint32_t ss_bone_by_planes(const ss_parts *parts, uint32_t owner, vec3s place);
// The one of two bones at whose joint they are joined at this place; SS_NONE if they only touch.
uint32_t ss_joint_between(const ss_parts *parts, uint32_t a, uint32_t b, vec3s place);

// watershed.c: sets `owners`. `origins`, unless it is NULL, gets for each voxel the one that the
// flood came from, or itself.
ss_status ss_flood_solid(ss_job *job, ss_arena *arena, ss_parts *parts, uint32_t **origins);

// assignment.c: sets `bones`.
ss_status ss_assign_samples(ss_job *job, ss_arena *arena, ss_parts *parts);

// From 1 for two samples that are just alike; low across a crease, a gap or a change of colour. A
// difference of `unlike` in colour halves it.
float ss_affinity(const ss_solid *solid, size_t a, size_t b, float unlike);

// Whether two neighbouring samples of a mesh lie on one smooth sheet.
bool ss_share_sheet(const ss_solid *solid, size_t a, size_t b);

// relief.c
typedef struct {
    ss_kdtree tree; // empty if the solid is nowhere that thick
    vec3s *centers;
} ss_opening;

ss_status ss_open_solid(ss_arena *arena, const ss_solid *solid, float radius, ss_opening *opening);
// In voxels, over an opening that is not empty.
float ss_relief_at(const ss_solid *solid, const ss_opening *opening, vec3s place);

// contacts.c: mends `bones` and `owners` where parts touch, for a mesh or for coloured points.
ss_status ss_settle_contacts(ss_job *job, ss_parts *parts);

// seams.c: sets the rest.
ss_status ss_find_seams(ss_job *job, ss_arena *arena, ss_parts *parts);

typedef struct {
    int32_t label; // the bone, or -1 for soft
    ss_ties ties;
    float margin; // in voxels, from where that label ends
} ss_hardness_at;

ss_hardness_at ss_hardness_of(const ss_parts *parts, uint32_t bone, vec3s place);

// All of those steps.
ss_status ss_find_parts(ss_job *job, ss_arena *arena, const ss_solid *solid,
                        const ss_skeleton *skeleton, ss_parts *parts);

// labelling.c: for each vertex or point of the shape that the solid was made of.
ss_status ss_label_shape(ss_job *job, const ss_parts *parts, const ss_shape *shape, int32_t *labels,
                         ss_ties *ties);
