// A watershed of the depth, with the bones as markers (Meyer's flooding). Two parts that touch are
// parted where the solid is thinnest between them, and at the surface that is their crease.
#include "solid/parts.h"

enum { LEVELS_PER_VOXEL = 8, LEVELS = 96 * LEVELS_PER_VOXEL, POLL = 1 << 18 };
// A marker has this share of the radius, so that it holds the ridge even if its bone is off that.
static const float CORE = 0.6F;

typedef struct {
    const ss_parts *parts;
    uint32_t *next,
        *origins; // `next` is SS_NONE at the end of a queue, and 0 for a voxel never queued
    uint32_t firsts[LEVELS], lasts[LEVELS];
} flood;

// A biped's thighs are alike, and often pressed together with no crease, so they part halfway.
static uint32_t nearer_thigh(const ss_parts *parts, uint32_t bone, size_t voxel) {
    const ss_bone *own = &parts->skeleton->bones[bone];
    if (own->part != SS_THIGH || parts->skeleton->kind != SS_BIPED) return bone;
    const uint32_t twin = own->side > 0 ? bone + 3 : bone - 3;
    const ss_bone *other = &parts->skeleton->bones[twin];
    const vec3s place = ss_voxel_place(parts->solid, voxel);
    return ss_distance_to_bone(other, place) < ss_distance_to_bone(own, place) ? twin : bone;
}

static void push(flood *task, size_t voxel, size_t origin, uint32_t bone, size_t highest) {
    const float depth = task->parts->solid->depths[voxel];
    size_t level = depth > 0 ? 1 + (size_t)(depth * LEVELS_PER_VOXEL) : 0;
    level = level < highest ? level : highest;
    task->parts->owners[voxel] = (uint16_t)nearer_thigh(task->parts, bone, voxel);
    if (task->origins) task->origins[voxel] = (uint32_t)origin;
    task->next[voxel] = SS_NONE;
    *(task->firsts[level] ? &task->next[task->lasts[level]] : &task->firsts[level]) =
        (uint32_t)voxel + 1;
    task->lasts[level] = (uint32_t)voxel;
}

static void mark_line(flood *task, uint32_t bone, vec3s from, vec3s to, float most) {
    const ss_solid *solid = task->parts->solid;
    const vec3s way = v3_unit(v3_sub(to, from));
    const int steps = (int)glm_min(v3_distance(from, to), 4 * solid->size);
    for (int step = 0; step <= steps; step++) {
        const vec3s start = glms_vec3_lerp(from, to, ((float)step + 0.5F) / (float)(steps + 1));
        vec3s place = ss_centered(solid, start, way, 0.4F * glm_min(most, 8) + 0.5F);
        if (ss_depth_at(solid, place) > most) place = start;
        const float radius = CORE * glm_min(ss_depth_at(solid, place), most) + 0.5F;
        const int reach = (int)(radius + 0.5F), side = 2 * reach + 1;
        // A thick marker need not be laid at every step.
        for (int k = 0; radius > 0.5F && step % (reach / 2 + 1) == 0 && k < side * side * side;
             k++) {
            const vec3s offset = ss_cube_offset(k, reach);
            const size_t voxel = ss_voxel_at(solid, v3_add(place, offset));
            if (v3_length(offset) <= radius && solid->depths[voxel] > 0 && !task->next[voxel])
                push(task, voxel, voxel, bone, LEVELS - 1);
        }
    }
}

// Children come first, since they are the thinner.
static void mark_bones(flood *task) {
    const ss_parts *parts = task->parts;
    const ss_bone *bones = parts->skeleton->bones;
    for (uint32_t b = (uint32_t)parts->skeleton->count; b-- > 0;) {
        const ss_joint *joint = &parts->joints[b];
        const bool is_limb =
            bones[b].parent != SS_NONE && (bones[b].part < SS_HIPS || bones[b].part > SS_HEAD);
        const float first = is_limb && !joint->goes_on ? 0.25F : 0;
        if (!joint->is_bare)
            mark_line(task, b, glms_vec3_lerp(bones[b].joint, bones[b].tip, first),
                      glms_vec3_lerp(bones[b].joint, bones[b].tip, 0.9F),
                      is_limb ? 1.2F * joint->radius : INFINITY);
    }
}

ss_status ss_flood_solid(ss_job *job, ss_arena *arena, ss_parts *parts, uint32_t **origins) {
    SS_SCRATCH(scratch);
    const ss_solid *solid = parts->solid;
    const size_t voxels = ss_voxel_count(solid);
    flood *task;
    SS_ALLOC(scratch, task, 1);
    SS_ALLOC(scratch, task->next, voxels);
    SS_ALLOC(arena, parts->owners, voxels);
    if (origins) SS_ALLOC(arena, *origins, voxels);
    task->parts = parts, task->origins = origins ? *origins : NULL;
    mark_bones(task);
    ss_voxel_step steps[SS_VOXEL_NEIGHBORS];
    ss_list_voxel_steps(solid, steps);
    size_t flooded = 0;
    // The outside is flooded last, which gives loose pieces to the nearest part.
    for (size_t level = LEVELS; level-- > 0;) {
        for (uint32_t entry = task->firsts[level]; entry && entry != SS_NONE;
             entry = task->next[entry - 1]) {
            if (flooded++ % POLL == 0) SS_TRY(ss_job_poll(job));
            for (const ss_voxel_step *step = steps; step < steps + SS_VOXEL_NEIGHBORS; step++) {
                if (step->length > (level ? 1.5F : 1)) continue;
                const size_t other = entry - 1 + (size_t)step->offset;
                if (other < voxels && !task->next[other])
                    push(task, other, entry - 1, parts->owners[entry - 1], level);
            }
        }
    }
    if (flooded) return SS_OK;
    return SS_FAIL(
        job, SS_BAD_INPUT,
        "no bone lies inside the model; give the skeleton the model's coordinates, axes and units");
}
