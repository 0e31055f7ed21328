// Assigns each surfel to a bone, and finds the limbs that are fused to other parts.
#include "autorig/bones.h"

// Below this flank ratio a place is a haunch, which goes with the limb.
static const float HAUNCH = 0.4F;
// Fewer arcs than this between two limbs are a stray link.
enum { MIN_FUSED_ARCS = 12 };

// Contours lean where a limb forks off, so the next bone of the chain may be nearer than a
// contour's own.
static uint32_t bone_near(const ss_bones *all, uint32_t guess, vec3s place) {
    const ss_bone *bones = all->bones;
    if (bones[guess].part == SS_HEAD) return guess;
    uint32_t assigned = guess > bones[guess].chain ? guess - 1 : guess;
    // The plane that halves the angle at a joint parts its two bones.
    for (uint32_t next = assigned + 1;
         next <= guess + 1 && next < all->count && bones[next].chain == bones[guess].chain;
         next++) {
        const vec3s joint = bones[next].joint;
        const vec3s onward = v3_add(v3_unit(v3_sub(joint, bones[next - 1].joint)),
                                    v3_unit(v3_sub(bones[next].tip, joint)));
        if (v3_dot(v3_sub(place, joint), onward) < 0) break;
        assigned = next;
    }
    return assigned;
}

// Also gives the limb, if it is clearly the nearest.
static float flank_ratio(const ss_bones *all, uint32_t assigned, vec3s place, uint32_t *limb) {
    const ss_bone *own = &all->bones[assigned];
    float nearest = INFINITY, second = INFINITY;
    *limb = SS_NONE;
    if (own->part < SS_HIPS || own->part > SS_HEAD) return INFINITY;
    for (uint32_t b = 0; b < all->count; b++) {
        if (all->bones[b].part != SS_UPPER_ARM && all->bones[b].part != SS_THIGH) continue;
        const float distance = ss_bone_distance(&all->bones[b], place);
        second = glm_min(second, glm_max(distance, nearest));
        if (distance < nearest) nearest = distance, *limb = b;
    }
    if (second < 2 * nearest) *limb = SS_NONE;
    return nearest / (ss_bone_distance(own, place) + 0.1F);
}

static uint32_t bone_on_trunk(const ss_bones *all, uint32_t own, vec3s place, float *flank) {
    uint32_t limb;
    *flank = flank_ratio(all, own, place, &limb);
    if (*flank >= HAUNCH || limb == SS_NONE || all->bones[own].part == SS_HEAD ||
        v3_along_segment(place, all->bones[limb].joint, all->bones[limb].tip) <= 0.3F)
        return own;
    *flank = INFINITY;
    return bone_near(all, limb, place);
}

uint32_t ss_assign_bone(const ss_bones *all, uint32_t surfel, float *flank) {
    *flank = INFINITY;
    if (all->extra_bones && all->extra_bones[surfel]) return all->extra_bones[surfel];
    const vec3s place = all->body->positions[surfel];
    const ss_bone *bones = all->bones;
    const uint32_t guess = all->reeb->contours[all->reeb->contour_of[surfel]].bone;
    const uint32_t own = bone_near(all, guess, place);
    if (!bones[guess].fused) return bone_on_trunk(all, own, place, flank);
    const uint32_t other = bone_near(all, bones[guess].fused, place);
    return ss_bone_distance(&bones[other], place) < ss_bone_distance(&bones[own], place) ? other
                                                                                         : own;
}

// A limb's first bone always lies against the trunk, and all of a stubby limb may.
static bool should_be_apart(const ss_bones *all, const ss_bone *own, const ss_bone *other) {
    if (!own->side || own->chain == other->chain || other->part == SS_BONE) return false;
    if (other->side) return own != &all->bones[own->chain];
    return (own->part == SS_HAND || own->part == SS_FOOT) &&
           v3_distance(own->joint, all->bones[own->chain].joint) > 2 * all->bones[0].radius;
}

ss_status ss_find_fused_limbs(ss_arena *arena, const ss_bones *all, const uint32_t *bone_of,
                              int32_t *fused_to) {
    const ss_graph *graph = &all->body->graph;
    uint32_t *counts;
    SS_ALLOC(arena, counts, all->count);
    for (size_t b = 0; b < all->count; b++)
        fused_to[b] = -1;
    for (size_t i = 0; i < graph->count; i++) {
        const ss_bone *own = &all->bones[bone_of[i]];
        for (size_t arc = graph->starts[i]; arc < graph->starts[i + 1]; arc++) {
            const ss_bone *other = &all->bones[bone_of[graph->arcs[arc].to]];
            if (should_be_apart(all, own, other) && ++counts[own->chain] == MIN_FUSED_ARCS)
                fused_to[own->chain] = (int32_t)other->chain;
        }
    }
    return SS_OK;
}
