// Which branches are a creature's arms, legs and tail, and which way it faces.
#pragma once

#include "autorig/bones.h"

typedef struct {
    uint32_t branch;
    ss_path path;   // from where it leaves the trunk
    ss_curve curve; // along that
} ss_limb;

typedef struct {
    ss_shape_kind kind;
    ss_limb arms[2], legs[2]; // left and right; they share a branch if they have grown together
    ss_limb tail;             // its path is empty if there is none
    ss_path front, trunk;     // from the source to the arms, and from there to the legs
    float trunk_radius;       // in spacings
    vec3s left, up, forward;  // unit vectors
} ss_anatomy;

// `anatomy` starts zeroed, and its kind stays plain if the shape is neither of the others.
void ss_find_anatomy(const ss_reeb *reeb, ss_anatomy *anatomy);

static inline vec3s ss_pair_middle(const ss_limb pair[2], float share) {
    return glms_vec3_center(ss_curve_at(&pair[0].curve, share).place,
                            ss_curve_at(&pair[1].curve, share).place);
}
