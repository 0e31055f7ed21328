// What each joint is like, and which surface it joins.
#include "solid/parts.h"

// To each side a joint is soft for this share of its radius, but for no more than this share of a
// bone's length.
static const float SOFT_RADII = 0.75F, SOFT_LENGTH = 0.24F;
// In radii: the length of a stubby bone, and how far from its joint a plane counts.
static const float STUBBY = 2.6F, REACH = 2.3F;
// In radii, from the shoulder.
static const float ARMPIT = 1.15F;

static float length_of(const ss_bone *bone) {
    return v3_distance(bone->joint, bone->tip);
}

// A user's bone may lie well off the middle.
static float radius_along(const ss_solid *solid, const ss_bone *bone, float share) {
    const vec3s place = glms_vec3_lerp(bone->joint, bone->tip, share);
    const float slack = bone->part == SS_BONE ? glm_clamp(0.2F * length_of(bone), 1, 5) : 1;
    const vec3s middle = ss_centered(solid, place, v3_unit(v3_sub(bone->tip, bone->joint)), slack);
    return glm_max(ss_depth_at(solid, middle), 0.5F) + 0.4F;
}

ss_status ss_measure_joints(ss_arena *arena, ss_parts *parts) {
    const ss_skeleton *skeleton = parts->skeleton;
    SS_ALLOC(arena, parts->joints, skeleton->count);
    for (size_t b = 0; b < skeleton->count; b++) {
        const ss_bone *bone = &skeleton->bones[b];
        ss_joint *own = &parts->joints[b];
        const vec3s way = v3_unit(v3_sub(bone->tip, bone->joint));
        // A limb's root lies deep in the trunk.
        own->radius = glm_min(radius_along(parts->solid, bone, 0),
                              1.25F * radius_along(parts->solid, bone, 0.45F));
        const bool is_arm = bone->part == SS_UPPER_ARM && skeleton->kind == SS_BIPED;
        own->is_lowered = is_arm && v3_dot(way, skeleton->up) < -0.8F;
        if (own->is_lowered)
            own->radius = glm_min(own->radius, 1.3F * radius_along(parts->solid, bone, 0.8F));
        own->is_stubby = length_of(bone) < STUBBY * own->radius ||
                         (bone->part >= SS_HIPS && bone->part <= SS_CHEST);
        own->hard = 1;
        own->is_bare = bone->parent == SS_NONE && !(ss_depth_at(parts->solid, bone->joint) > 0) &&
                       bone->part == SS_BONE;
        if (bone->parent == SS_NONE) continue;
        const ss_bone *parent = &skeleton->bones[bone->parent];
        const vec3s outward =
            v3_sub(bone->joint, v3_on_segment(bone->joint, parent->joint, parent->tip));
        own->goes_on = v3_distance(bone->joint, parent->tip) < 0.5F;
        if (own->goes_on) parts->joints[bone->parent].next = (uint32_t)b;
        own->is_sunken = bone->part == SS_THIGH ||
                         (bone->part == SS_UPPER_ARM && skeleton->kind == SS_QUADRUPED) ||
                         (bone->part >= SS_SPINE && bone->part <= SS_NECK);
        const vec3s before = v3_unit(own->goes_on ? v3_sub(parent->tip, parent->joint) : outward);
        own->normal = v3_unit_or(v3_madd(way, before, own->goes_on ? 1 : 0.7F), way);
        const float shorter = own->goes_on ? glm_min(length_of(bone), 1.3F * length_of(parent))
                                           : 1.2F * length_of(bone);
        // A shoulder turns the furthest, and the joints of a spine the least.
        const float share = is_arm && !own->is_lowered                         ? 1.5F
                            : bone->part == SS_SPINE || bone->part == SS_CHEST ? 0.75F
                                                                               : 1;
        own->width = glm_max(share * glm_min((own->goes_on ? 1 : 1.3F) * SOFT_RADII * own->radius,
                                             SOFT_LENGTH * shorter),
                             glm_max(1, parts->solid->reach));
        parts->widest = glm_max(parts->widest, own->width);
    }
    return SS_OK;
}

static float past_plane(const ss_parts *parts, uint32_t bone, vec3s place) {
    return v3_dot(v3_sub(place, parts->skeleton->bones[bone].joint), parts->joints[bone].normal);
}

static bool is_near_joint(const ss_parts *parts, uint32_t bone, vec3s place) {
    const ss_bone *own = &parts->skeleton->bones[bone];
    return own->part == SS_SPINE || own->part == SS_CHEST ||
           v3_distance(place, own->joint) < REACH * parts->joints[bone].radius + 2;
}

// The cap of a biped's shoulder lies outside the line of the arm, on the side away from the chest.
static bool is_on_shoulder(const ss_parts *parts, uint32_t bone, vec3s place) {
    const ss_bone *arm = &parts->skeleton->bones[bone];
    return arm->part == SS_UPPER_ARM && !parts->joints[bone].is_sunken &&
           is_near_joint(parts, bone, place) &&
           (float)arm->side * v3_dot(v3_sub(place, v3_on_segment(place, arm->joint, arm->tip)),
                                     parts->skeleton->left) >
               0;
}

static uint32_t past_planes(const ss_parts *parts, uint32_t owner, vec3s place) {
    const ss_bone *bones = parts->skeleton->bones;
    uint32_t bone = owner;
    // A chin hangs below the head's joint.
    while (bones[bone].parent != SS_NONE && bones[bone].part != SS_HEAD &&
           !parts->joints[bones[bone].parent].is_bare && past_plane(parts, bone, place) < 0 &&
           is_near_joint(parts, bone, place))
        bone = bones[bone].parent;
    if (bone != owner) return bone;
    for (uint32_t child = bone + 1; child < parts->skeleton->count; child++)
        if (bones[child].parent == bone &&
            (parts->joints[child].goes_on || is_on_shoulder(parts, child, place)) &&
            past_plane(parts, child, place) > 0 && is_near_joint(parts, child, place))
            bone = child;
    return bone;
}

// A quadruped's neck starts between its shoulders, which are no part of it.
uint32_t ss_bone_by_planes(const ss_parts *parts, uint32_t owner, vec3s place) {
    const ss_skeleton *skeleton = parts->skeleton;
    uint32_t bone = past_planes(parts, owner, place);
    if (skeleton->kind != SS_QUADRUPED || skeleton->bones[bone].part != SS_NECK) return bone;
    float least = 0.7F * ss_distance_to_bone(&skeleton->bones[bone], place);
    for (uint32_t arm = bone; arm < skeleton->count; arm++) {
        if (skeleton->bones[arm].part != SS_UPPER_ARM) continue;
        const float distance = ss_distance_to_bone(&skeleton->bones[arm], place);
        if (distance < least) least = distance, bone = arm;
    }
    return bone;
}

// Whether `other` is the bone's parent, or what lies just beyond a stubby one.
static bool lies_above(const ss_parts *parts, uint32_t bone, uint32_t other) {
    const ss_bone *bones = parts->skeleton->bones;
    for (uint32_t above = bones[bone].parent; above != SS_NONE; above = bones[above].parent) {
        if (above == other || (above == bones[other].parent && parts->joints[other].is_stubby))
            return true;
        if (!parts->joints[above].is_stubby) break;
    }
    return false;
}

static bool joins_at(const ss_parts *parts, uint32_t bone, uint32_t other, vec3s place) {
    const ss_joint *own = &parts->joints[bone];
    if (!lies_above(parts, bone, other)) return false;
    if (own->is_sunken || is_on_shoulder(parts, bone, place)) return true;
    if (!is_near_joint(parts, bone, place)) return false;
    const ss_bone *limb = &parts->skeleton->bones[bone];
    const float along = v3_dot(v3_sub(place, limb->joint), v3_unit(v3_sub(limb->tip, limb->joint)));
    // A lowered arm that stayed joined further down would lift the flank as a web.
    return parts->joints[bone].is_lowered
               ? along < ARMPIT * own->radius + 1
               : past_plane(parts, bone, place) < 1.1F * own->radius + 1.5F;
}

uint32_t ss_joint_between(const ss_parts *parts, uint32_t a, uint32_t b, vec3s place) {
    const uint32_t later = a > b ? a : b, earlier = a > b ? b : a;
    return joins_at(parts, later, earlier, place)   ? later
           : joins_at(parts, earlier, later, place) ? earlier
                                                    : SS_NONE;
}
