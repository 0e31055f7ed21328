// From branches to bones, and from bones to labels.
#pragma once

#include "autorig/curve.h"

enum { SS_LONGEST_CHAIN = 12, SS_MAX_BONES = SS_LONGEST_CHAIN * SS_MAX_BRANCHES + 32 };

typedef struct {
    vec3s joint, tip;
    float radius; // of the body at the joint
    uint32_t parent;
    uint32_t chain; // the first bone of its chain
    uint32_t fused; // the same bone of the other limb, if the two have grown together; or zero
    ss_body_part part;
    int side; // 1 on the left, -1 on the right, or 0
} ss_bone;

typedef struct {
    const ss_body *body;
    ss_reeb *reeb;
    float size; // as ss_extremities has it
    ss_shape_kind kind;
    vec3s left, forward;   // unit vectors; of a plain shape only the first, and it may be zero
    uint32_t *extra_bones; // for each surfel: an extra limb's bone, or zero; NULL with none
    size_t count;
    ss_bone bones[SS_MAX_BONES];
} ss_bones;

// Adds a chain of `count` bones between `count + 1` knots, and returns the first. The parts count
// up from `part`, unless that is a plain bone or a tail.
uint32_t ss_add_chain(ss_bones *all, const ss_knot *knots, size_t count, uint32_t parent,
                      ss_body_part part, int side);

// The length of a plain bone in a limb of this radius.
float ss_usual_length(const ss_bones *all, float radius);

// Adds a chain with as many bones as suit the path, and assigns the path's contours to them.
void ss_add_even_chain(ss_bones *all, const ss_path *path, uint32_t parent, ss_body_part part);

// Gives each contour of the path that has no bone the nearest one of the chain.
void ss_claim_path(const ss_bones *all, const ss_path *path, uint32_t chain);

static inline float ss_bone_distance(const ss_bone *bone, vec3s place) {
    return v3_distance(place, v3_on_segment(place, bone->joint, bone->tip));
}

// A biped's or a quadruped's trunk, head, limbs and tail. Another shape gets none.
ss_status ss_add_named_bones(ss_arena *arena, ss_bones *all);

// Bones for the branches that have none yet. Afterwards every contour has a bone.
void ss_add_plain_bones(ss_bones *all);

// Writes x, y and z for each bone.
void ss_orient_bones(const ss_bones *all, vec3s *axes);

// The bone that a surfel goes with. On the trunk or head, `flank` is its distance from a limb's
// first bone over that from the spine; elsewhere it is infinite.
uint32_t ss_assign_bone(const ss_bones *all, uint32_t surfel, float *flank);

static inline uint32_t ss_bone_of(const ss_bones *all, uint32_t surfel) {
    return ss_assign_bone(all, surfel, &(float){0});
}

// Writes `fused_to` as ss_autorig has it.
ss_status ss_find_fused_limbs(ss_arena *arena, const ss_bones *all, const uint32_t *bone_of,
                              int32_t *fused_to);

// Writes the rig's `sample_labels`, `sample_margins` and `fused_to`.
ss_status ss_label_surfels(ss_arena *arena, const ss_bones *all, ss_autorig *rig);

// Gives each place the label of the nearest surfel. `side_normals` are as ss_coarse has them.
ss_status ss_label_places(ss_job *job, const ss_body *body, const int32_t *surfel_labels,
                          const vec3s *places, const vec3s *side_normals, size_t count,
                          int32_t *labels);
