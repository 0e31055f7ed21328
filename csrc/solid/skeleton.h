// Bones in a solid.
#pragma once

#include "solid/curve.h"

// structsurfel/_rigging/auto_rig.py has the names of both, in the same order.
typedef enum { SS_PLAIN_SHAPE, SS_BIPED, SS_QUADRUPED, SS_ANY_KIND } ss_shape_kind;
typedef enum {
    SS_ROOT,
    SS_BONE,
    SS_HIPS,
    SS_SPINE,
    SS_CHEST,
    SS_NECK,
    SS_HEAD,
    SS_TAIL,
    SS_UPPER_ARM,
    SS_FOREARM,
    SS_HAND,
    SS_THIGH,
    SS_SHIN,
    SS_FOOT,
} ss_body_part;

enum { SS_LONGEST_CHAIN = 12, SS_MAX_BONES = 2048 };

typedef struct {
    vec3s joint, tip;
    uint32_t parent; // an earlier bone, or SS_NONE
    ss_body_part part;
    int side; // 1 on the left, -1 on the right, or 0
} ss_bone;

typedef struct {
    ss_shape_kind kind;
    vec3s left, forward, up; // unit vectors; of a plain shape only the first, and it may be zero
    size_t count;
    ss_bone bones[SS_MAX_BONES];
} ss_skeleton;

// Adds `count` bones between `count + 1` places, and returns the last. The parts count up from
// `part`, unless that is a plain bone or a tail.
uint32_t ss_add_chain(ss_skeleton *skeleton, const vec3s *places, size_t count, uint32_t parent,
                      ss_body_part part, int side);

// Chooses the places of `fewest` plain bones or more along a curve, of which `length` counts, in a
// body of that size. Returns the number of bones.
size_t ss_divide_curve(const ss_curve *curve, float length, float size, size_t fewest,
                       ss_knot knots[SS_LONGEST_CHAIN + 1]);

// Adds such a chain.
uint32_t ss_add_even_chain(ss_skeleton *skeleton, const ss_curve *curve, float size,
                           uint32_t parent, ss_body_part part);

// Writes x, y and z for each bone.
void ss_orient_bones(const ss_skeleton *skeleton, vec3s *axes);

static inline float ss_distance_to_bone(const ss_bone *bone, vec3s place) {
    return v3_distance(place, v3_on_segment(place, bone->joint, bone->tip));
}
