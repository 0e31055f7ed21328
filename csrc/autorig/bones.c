// Chains of bones through the centres of contours, and their hierarchy.
#include "autorig/plain.h"

typedef struct {
    const ss_body *body;
    ss_reeb *reeb;
    float size;
    ss_skeleton *skeleton;
} threading;

// With as many bones as suit the path. Each of its contours that has no bone gets the nearest.
static void add_chain(const threading *all, const ss_path *path, uint32_t parent) {
    ss_curve curve = {0};
    ss_follow_path(&curve, all->reeb, path);
    // On a ragged scan the centres zigzag, and the way along the surface is the shorter.
    ss_contour *contours = all->reeb->contours;
    const float deep =
        fabsf(contours[path->contours[0]].depth - contours[path->contours[path->count - 1]].depth);
    ss_knot knots[SS_LONGEST_CHAIN + 1];
    vec3s places[SS_LONGEST_CHAIN + 1];
    const size_t count = ss_divide_curve(&curve, glm_min(ss_curve_length(&curve), 1.2F * deep),
                                         all->size, all->reeb->branch_count == 1 ? 2 : 1, knots);
    for (size_t k = 0; k <= count; k++)
        places[k] = k < count ? ss_bring_inside(all->body, knots[k].place,
                                                glm_max(0.5F * knots[k].radius, 1))
                              : knots[k].place;
    const uint32_t first = (uint32_t)all->skeleton->count;
    const uint32_t last = ss_add_chain(all->skeleton, places, count, parent, SS_BONE, 0);
    const ss_bone *bones = all->skeleton->bones;
    for (size_t k = 0; k < path->count; k++) {
        ss_contour *contour = &contours[path->contours[k]];
        if (contour->bone != SS_NONE) continue;
        contour->bone = last;
        for (uint32_t b = first; b < last; b++)
            if (ss_distance_to_bone(&bones[b], contour->center) <
                ss_distance_to_bone(&bones[contour->bone], contour->center))
                contour->bone = b;
    }
}

// A stub between two forks is only a part of one fork, and gets no bone.
static void add_branch(const threading *all, const ss_branch *branch, uint32_t parent,
                       bool reversed) {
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
        add_chain(all, &path, parent);
    else
        for (size_t k = 0; k < path.count; k++)
            contours[path.contours[k]].bone = parent;
}

// The root is at the last fork of the symmetry axis, or else at the first fork, or at the source.
static void add_trunk(const threading *all) {
    const ss_reeb *reeb = all->reeb;
    uint32_t hub = 0, parent = SS_NONE;
    for (uint32_t b = 0; b < reeb->branch_count; b++) {
        const ss_branch *own = &reeb->branches[b];
        if (own->on_axis && own->area > reeb->branches[0].area / 4) hub = b;
        if (own->twin != SS_NONE && own->twin > b && v3_length2(all->skeleton->left) == 0)
            all->skeleton->left =
                v3_unit(v3_sub(reeb->contours[own->first].center,
                               reeb->contours[reeb->branches[own->twin].first].center));
    }
    for (uint32_t b = hub; b != SS_NONE; b = reeb->branches[b].parent) {
        const ss_branch *own = &reeb->branches[b];
        add_branch(all, own, parent, own->child_count && own->last > 0);
        parent = reeb->contours[own->first].bone;
    }
}

void ss_add_plain_bones(const ss_body *body, ss_reeb *reeb, float size, ss_skeleton *skeleton) {
    const threading all = {body, reeb, size, skeleton};
    const ss_contour *contours = reeb->contours;
    add_trunk(&all);
    for (const ss_branch *own = reeb->branches; own < reeb->branches + reeb->branch_count; own++)
        if (contours[own->last].bone == SS_NONE)
            add_branch(&all, own, contours[contours[own->first].parent].bone, false);
}
