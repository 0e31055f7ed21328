// Rigid limbs with soft joints: each surfel goes to a bone, and is soft near another bone's.
#include "autorig/bones.h"

#include "base/parallel.h"

// To each side a joint is soft for this share of its radius, but for no more than this share of a
// bone's length. A skull gives way less.
static const float SOFT_RADII = 0.8F, SOFT_LENGTH = 0.3F, SKULL = 0.3F;
// Of a place on the trunk, its distance from a limb's first bone over that from the spine. Below
// the first it is a haunch, which goes with the limb, and below the second it is soft.
static const float HAUNCH = 0.4F, FLANK = 0.9F;
// Of the surfels of a bone, at least this share stays hard.
static const float LEAST_HARD = 0.2F;
enum { MOST_NARROWINGS = 5 };

// Rings lean where a limb forks off, so the next bone of the chain may be nearer than a ring's own.
static uint32_t owner_near(const ss_bones *all, uint32_t guess, vec3s place) {
    const ss_bone *bones = all->bones;
    if (bones[guess].part == SS_HEAD) return guess;
 uint32_t owner = guess > bones[guess].chain ? guess - 1 : guess;
    // The plane that halves the angle at a joint parts its two bones.
    for (uint32_t next = owner + 1;
         next <= guess + 1 && next < all->count && bones[next].chain == bones[guess].chain;
         next++) {
        const vec3s joint = bones[next].joint;
        const vec3s onward = v3_add(v3_unit(v3_sub(joint, bones[next - 1].joint)),
                                    v3_unit(v3_sub(bones[next].tip, joint)));
        if (v3_dot(v3_sub(place, joint), onward) < 0) break;
        owner = next;
    }
    return owner;
}

// Gives the ratio that HAUNCH and FLANK are of, and the limb, if it is clearly the nearest.
static float flank_ratio(const ss_bones *all, uint32_t owner, vec3s place, uint32_t *limb) {
    const ss_bone *own = &all->bones[owner];
    float nearest = INFINITY, second = INFINITY;
    *limb = SS_NONE;
    if (own->part < SS_HIPS || own->part > SS_NECK) return INFINITY;
    for (uint32_t b = 0; b < all->count; b++) {
        if (all->bones[b].part != SS_UPPER_ARM && all->bones[b].part != SS_THIGH) continue;
        const float distance = ss_bone_distance(&all->bones[b], place);
        second = glm_min(second, glm_max(distance, nearest));
        if (distance < nearest) nearest = distance, *limb = b;
    }
    if (second < 2 * nearest) *limb = SS_NONE;
    return nearest / (ss_bone_distance(own, place) + 0.1F);
}

static uint32_t owner_of(const ss_bones *all, uint32_t surfel, float *flank) {
    const vec3s place = all->body->positions[surfel];
    const ss_bone *bones = all->bones;
    const uint32_t guess = all->reeb->rings[all->reeb->ring_of[surfel]].bone;
    const uint32_t own = owner_near(all, guess, place);
    uint32_t limb;
    *flank = flank_ratio(all, own, place, &limb);
    if (*flank < HAUNCH && limb != SS_NONE && v3_along_segment(place, bones[limb].joint, bones[limb].tip) > 0.3F) {
        *flank = INFINITY;
        return owner_near(all, limb, place);
    }
    if (!bones[guess].fused) return own;
    const uint32_t other = owner_near(all, bones[guess].fused, place);
    return ss_bone_distance(&bones[other], place) < ss_bone_distance(&bones[own], place) ? other : own;
}

static float soft_width(const ss_bones *all, uint32_t own, uint32_t other) {
    const ss_bone *bone = &all->bones[own];
    const ss_bone *later = &all->bones[own > other ? own : other];
    const bool are_fused = bone->side * all->bones[other].side < 0;
    const float radius = are_fused ? later->radius / 2 : later->radius;
    return glm_min(glm_max(SOFT_RADII * radius, 1),
                   SOFT_LENGTH * v3_distance(bone->joint, bone->tip));
}

// How far each surfel is from the nearest border, less that border's soft width, plus `widest`.
static void measure_borders(const ss_bones *all, const uint32_t *owners, const float *scales,
                            float widest, float *distances) {
    const ss_body *body = all->body;
    for (size_t i = 0; i < body->count; i++) {
        distances[i] = INFINITY;
        for (size_t arc = body->graph.starts[i]; arc < body->graph.starts[i + 1]; arc++) {
            const uint32_t own = owners[i], other = owners[body->graph.arcs[arc].to];
            if (other == own) continue;
            const float width = glm_min(soft_width(all, own, other) * scales[own],
                                        soft_width(all, other, own) * scales[other]);
            distances[i] = glm_min(distances[i], widest - width + body->lengths[arc] / 2);
        }
    }
    ss_spread(body, widest, distances);
}

ss_status ss_label_surfels(ss_arena *arena, const ss_bones *all, int32_t **labels) {
    const ss_body *body = all->body;
    uint32_t *owners;
    float *distances, *flanks, *scales, *spare, widest = 1;
    SS_ALLOC(arena, owners, body->count);
    SS_ALLOC(arena, distances, body->count);
    SS_ALLOC(arena, flanks, body->count);
SS_ALLOC(arena, scales, all->count);
    SS_ALLOC(arena, spare, all->count);
    SS_ALLOC(arena, *labels, body->count);
    for (uint32_t i = 0; i < body->count; i++)
        owners[i] = owner_of(all, i, &flanks[i]);
    for (size_t b = 0; b < all->count; b++) {
        scales[b] = 1;
        widest = glm_max(widest, all->bones[b].radius);
    }
    bool is_settled = false;
    for (int round = 0; round < MOST_NARROWINGS && !is_settled; round++) {
        measure_borders(all, owners, scales, widest, distances);
        for (size_t i = 0; i < body->count; i++) {
            const ss_bone *own = &all->bones[owners[i]];
            const float spared = own->part == SS_HEAD ? (1 - SKULL) * soft_width(all, owners[i] - 1, owners[i]) : 0;
            const bool is_soft = distances[i] + spared < widest || flanks[i] < FLANK * sqrtf(scales[owners[i]]);
            (*labels)[i] = is_soft ? -1 : (int32_t)owners[i];
            spare[owners[i]] += (float)!is_soft - LEAST_HARD;
        }
        is_settled = true;
        for (size_t b = 0; b < all->count; b++) {
            if (spare[b] < 0) scales[b] *= 0.6F, is_settled = false;
            spare[b] = 0;
        }
    }
    return SS_OK;
}

typedef struct {
    const ss_body *body;
    const int32_t *surfel_labels;
    const vec3s *places, *bearings;
    int32_t *labels;
} handover;

typedef struct {
    const vec3s *bearings;
    vec3s own;
} facing;

static bool faces_alike(const void *context, uint32_t surfel) {
    const facing *wanted = context;
    return v3_dot(wanted->bearings[surfel], wanted->own) >= 0;
}

// Where two limbs nearly touch, the nearest surfel may be the other's, but it faces the other way.
static void hand_over(void *context, size_t begin, size_t end) {
    const handover *task = context;
    const ss_body *body = task->body;
    for (size_t i = begin; i < end; i++) {
        const vec3s place = ss_to_body(body, task->places[i]);
        uint32_t nearest = SS_NONE;
        if (task->bearings)
            nearest = ss_kdtree_nearest(&body->tree, place, 4, faces_alike,
                                        &(facing){body->bearings, task->bearings[i]});
        if (nearest == SS_NONE) nearest = ss_nearest_surfel(body, place);
        task->labels[i] = task->surfel_labels[nearest];
    }
}

ss_status ss_label_places(ss_job *job, const ss_body *body, const int32_t *surfel_labels,
                          const vec3s *places, const vec3s *bearings, size_t count,
                          int32_t *labels) {
    return ss_parallel_job(job, count, 4096, hand_over,
                           &(handover){body, surfel_labels, places, bearings, labels});
}
