#include "solid/skeleton.h"

// A plain bone is about this many radii long, and no less than this share of the size.
static const float SLENDERNESS = 2.5F, SHORTEST = 0.085F;

uint32_t ss_add_chain(ss_skeleton *skeleton, const vec3s *places, size_t count, uint32_t parent,
                      ss_body_part part, int side) {
    for (size_t k = 0; k < count && skeleton->count < SS_MAX_BONES; k++) {
        ss_body_part own = part == SS_BONE || part == SS_TAIL ? part : part + k;
        if (own == SS_BONE && parent == SS_NONE) own = SS_ROOT;
        skeleton->bones[skeleton->count] = (ss_bone){places[k], places[k + 1], parent, own, side};
        parent = (uint32_t)skeleton->count++;
    }
    return parent;
}

size_t ss_divide_curve(const ss_curve *curve, float length, float size, size_t fewest,
                       ss_knot knots[SS_LONGEST_CHAIN + 1]) {
    const float usual = glm_max(SLENDERNESS * ss_mean_radius(curve), SHORTEST * size);
    const float count = glm_clamp(roundf(length / usual), (float)fewest, SS_LONGEST_CHAIN);
    knots[0] = curve->knots[0];
    for (int k = 1; k < (int)count; k++)
        knots[k] = ss_curve_at(curve, ss_find_narrowing(curve, (float)k / count, 0.25F / count));
    knots[(int)count] = ss_curve_at(curve, 1);
    return (size_t)count;
}

uint32_t ss_add_even_chain(ss_skeleton *skeleton, const ss_curve *curve, float size,
                           uint32_t parent, ss_body_part part) {
    ss_knot knots[SS_LONGEST_CHAIN + 1];
    vec3s places[SS_LONGEST_CHAIN + 1];
    const size_t count = ss_divide_curve(curve, ss_curve_length(curve), size, 1, knots);
    for (size_t k = 0; k <= count; k++)
        places[k] = knots[k].place;
    return ss_add_chain(skeleton, places, count, parent, part, 0);
}

// Turning about x bends a joint in the body's middle plane, and swings a biped's arm forward. A
// plain bone takes its parent's x, so that a chain does not twist.
void ss_orient_bones(const ss_skeleton *skeleton, vec3s *axes) {
    for (size_t b = 0; b < skeleton->count; b++) {
        const ss_bone *bone = &skeleton->bones[b];
        const vec3s y = v3_unit_or(v3_sub(bone->tip, bone->joint), (vec3s){{0, 1, 0}});
        const bool is_arm = bone->part >= SS_UPPER_ARM && bone->part <= SS_HAND;
        const vec3s candidates[] = {
            is_arm && skeleton->kind == SS_BIPED               ? v3_cross(y, skeleton->forward)
            : bone->part == SS_BONE && bone->parent != SS_NONE ? axes[3 * (size_t)bone->parent]
                                                               : skeleton->left,
            skeleton->left,
            skeleton->forward,
            {{1, 0, 0}},
            {{0, 0, 1}},
        };
        vec3s z = {0};
        for (size_t k = 0; k < sizeof candidates / sizeof *candidates && v3_length2(z) < 0.05F; k++)
            z = v3_cross(candidates[k], y);
        z = v3_unit(z);
        axes[3 * b] = v3_cross(y, z);
        axes[3 * b + 1] = y;
        axes[3 * b + 2] = z;
    }
}
