// Chains of bones through the centres of contours, their hierarchy, and their axes.
#include "autorig/bones.h"

// A plain bone is about this many radii long, and no less than this share of the size.
static const float SLENDERNESS = 2.5F, SHORTEST = 0.085F;

uint32_t ss_add_chain(ss_bones *all, const ss_knot *knots, size_t count, uint32_t parent,
                      ss_body_part part, int side) {
    const uint32_t first = (uint32_t)all->count;
    for (size_t k = 0; k < count; k++) {
        const vec3s joint =
            ss_bring_inside(all->body, knots[k].place, glm_max(0.5F * knots[k].radius, 1));
        ss_body_part own = part == SS_BONE || part == SS_TAIL ? part : part + k;
        if (own == SS_BONE && parent == SS_NONE) own = SS_ROOT;
        if (k) all->bones[parent].tip = joint;
        all->bones[all->count] =
            (ss_bone){joint, knots[k + 1].place, knots[k].radius, parent, first, 0, own, side};
        parent = (uint32_t)all->count++;
    }
    return first;
}

void ss_claim_path(const ss_bones *all, const ss_path *path, uint32_t chain) {
    for (size_t k = 0; k < path->count; k++) {
        ss_contour *contour = &all->reeb->contours[path->contours[k]];
        if (contour->bone != SS_NONE) continue;
        contour->bone = chain;
        for (uint32_t b = chain; b < all->count && all->bones[b].chain == chain; b++)
            if (ss_bone_distance(&all->bones[b], contour->center) <
                ss_bone_distance(&all->bones[contour->bone], contour->center))
                contour->bone = b;
    }
}

float ss_usual_length(const ss_bones *all, float radius) {
    return glm_max(SLENDERNESS * radius, SHORTEST * all->size);
}

void ss_add_even_chain(ss_bones *all, const ss_path *path, uint32_t parent, ss_body_part part) {
    ss_curve curve = {0};
    ss_follow_path(&curve, all->reeb, path);
    const float usual = ss_usual_length(all, ss_mean_radius(&curve));
    // On a ragged scan the centres zigzag, and the way along the surface is the shorter.
    const ss_contour *contours = all->reeb->contours;
    const float deep =
        fabsf(contours[path->contours[0]].depth - contours[path->contours[path->count - 1]].depth);
    const float length = glm_min(ss_curve_length(&curve), 1.2F * deep);
    const float count =
        glm_clamp(roundf(length / usual), all->reeb->branch_count == 1 ? 2 : 1, SS_LONGEST_CHAIN);
    ss_knot knots[SS_LONGEST_CHAIN + 1] = {curve.knots[0]};
    for (int k = 1; k < (int)count; k++)
        knots[k] = ss_curve_at(&curve, ss_find_narrowing(&curve, (float)k / count, 0.25F / count));
    knots[(int)count] = ss_curve_at(&curve, 1);
    ss_claim_path(all, path, ss_add_chain(all, knots, (size_t)count, parent, part, 0));
}

// A stub between two forks is only a part of one fork, and gets no bone.
static void add_branch(ss_bones *all, const ss_branch *branch, uint32_t parent, bool reversed) {
    ss_contour *contours = all->reeb->contours;
    ss_path path;
    ss_curve curve = {0};
    ss_find_path(all->reeb, branch->first, branch->last, &path);
    if (reversed) ss_reverse_path(&path);
    ss_follow_path(&curve, all->reeb, &path);
    const bool is_inner = branch->child_count && branch->parent != SS_NONE;
    // A thumb may be too short to have contours of its own, and then starts at the fork.
    const bool is_stump =
        !branch->child_count && branch->parent != SS_NONE && ss_curve_length(&curve) < 2;
    if (is_stump) ss_find_path(all->reeb, contours[branch->first].parent, branch->last, &path);
    if (parent == SS_NONE || is_stump ||
        ss_curve_length(&curve) > (is_inner ? ss_mean_radius(&curve) : 1))
        ss_add_even_chain(all, &path, parent, SS_BONE);
    else
        for (size_t k = 0; k < path.count; k++)
            contours[path.contours[k]].bone = parent;
}

// The root is at the last fork of the symmetry axis, or else at the first fork, or at the source.
static void add_trunk(ss_bones *all) {
    const ss_reeb *reeb = all->reeb;
    uint32_t hub = 0, parent = SS_NONE;
    for (uint32_t b = 0; b < reeb->branch_count; b++) {
        const ss_branch *own = &reeb->branches[b];
        if (own->on_axis && own->area > reeb->branches[0].area / 4) hub = b;
        if (own->twin != SS_NONE && own->twin > b && v3_length2(all->left) == 0)
            all->left = v3_unit(v3_sub(reeb->contours[own->first].center,
                                       reeb->contours[reeb->branches[own->twin].first].center));
    }
    for (uint32_t b = hub; b != SS_NONE; b = reeb->branches[b].parent) {
        const ss_branch *own = &reeb->branches[b];
        add_branch(all, own, parent, own->child_count && own->last > 0);
        parent = reeb->contours[own->first].bone;
    }
}

void ss_add_plain_bones(ss_bones *all) {
    const ss_reeb *reeb = all->reeb;
    ss_contour *contours = reeb->contours;
    if (!all->count) add_trunk(all);
    for (const ss_branch *own = reeb->branches; own < reeb->branches + reeb->branch_count; own++)
        if (contours[own->last].bone == SS_NONE)
            add_branch(all, own, contours[contours[own->first].parent].bone, false);
    for (size_t r = 1; r < reeb->contour_count; r++)
        if (contours[r].bone == SS_NONE) contours[r].bone = contours[contours[r].parent].bone;
}

// Turning about x bends a joint in the body's middle plane, and swings a biped's arm forward. A
// plain bone takes its parent's x, so that a chain does not twist.
void ss_orient_bones(const ss_bones *all, vec3s *axes) {
    for (size_t b = 0; b < all->count; b++) {
        const ss_bone *bone = &all->bones[b];
        const vec3s y = v3_unit_or(v3_sub(bone->tip, bone->joint), (vec3s){{0, 1, 0}});
        const bool is_arm = bone->part >= SS_UPPER_ARM && bone->part <= SS_HAND;
        const vec3s candidates[] = {
            is_arm && all->kind == SS_BIPED ? v3_cross(y, all->forward)
            : bone->part == SS_BONE         ? axes[3 * (size_t)bone->parent]
                                            : all->left,
            all->left,
            all->forward,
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
