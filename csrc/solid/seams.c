// Rigid limbs with soft joints: the surface is soft near the seams where two bones' parts are
// joined.
#include "solid/parts.h"

#include "base/parallel.h"

enum { GRAIN = 2048, STEPS = 20 };
// The least shares that stay hard: of each bone's surface, and of all.
static const float LEAST_OF_BONE = 0.25F, LEAST_OF_ALL = 0.65F;
// These give way less.
static const float SKULL = 0.3F, RIBS = 0.55F;

typedef struct {
    const ss_parts *parts;
    int32_t bone;
    float widths; // from the nearest seam
    ss_ties ties;
} search;

static float width_at(const ss_parts *parts, int32_t joint, int32_t bone) {
    const ss_bone *bones = parts->skeleton->bones;
    const bool is_ribs = bone != joint && parts->joints[joint].is_lowered;
    const float share = bones[bone].part == SS_HEAD ? SKULL : is_ribs ? RIBS : 1;
    return glm_max(share * parts->joints[joint].width, 0.6F * parts->solid->reach);
}

static float note_seam(void *context, uint32_t seam, float distance2, float reach2) {
    search *near = context;
    const int32_t *bones = near->parts->seam_ties[seam].bones;
    if (bones[0] != near->bone && bones[1] != near->bone) return reach2;
    const float widths = sqrtf(distance2) / width_at(near->parts, bones[0], near->bone);
    if (widths < near->widths) near->widths = widths, near->ties = near->parts->seam_ties[seam];
    return glm_min(reach2, glm_pow2(near->widths * near->parts->widest));
}

// A seam also goes across the inside of a joint, where a mesh may have hidden surface.
static void note_inside(search *near, uint32_t joint, vec3s place) {
    const ss_joint *own = &near->parts->joints[joint];
    const ss_bone *bone = &near->parts->skeleton->bones[joint];
    const vec3s offset = v3_sub(place, bone->joint);
    if (!own->goes_on || v3_length(v3_reject(offset, own->normal)) > 0.8F * own->radius) return;
    const float widths =
        fabsf(v3_dot(offset, own->normal)) / width_at(near->parts, (int32_t)joint, near->bone);
    if (widths < near->widths && ss_depth_at(near->parts->solid, place) > 1)
        near->widths = widths, near->ties = (ss_ties){{(int32_t)joint, (int32_t)bone->parent}};
}

static search nearest_seam(const ss_parts *parts, uint32_t bone, vec3s place) {
    search near = {parts, (int32_t)bone, INFINITY, {{0}}};
    note_inside(&near, bone, place);
    if (parts->joints[bone].next) note_inside(&near, parts->joints[bone].next, place);
    if (parts->seams.count)
        ss_kdtree_search(&parts->seams, place, glm_pow2(parts->widest + 2 * parts->solid->reach),
                         note_seam, &near);
    return near;
}

ss_hardness_at ss_hardness_of(const ss_parts *parts, uint32_t bone, vec3s place) {
    const search near = nearest_seam(parts, bone, place);
    const ss_hardness_at hard = {
        (int32_t)bone, {{(int32_t)bone, (int32_t)bone}}, 2 * parts->solid->reach};
    if (near.widths == INFINITY) return hard;
    const float margin = (near.widths - parts->joints[bone].hard) *
                         width_at(parts, near.ties.bones[0], (int32_t)bone);
    // A limb's soft root is tied to the trunk only near the seam, or two thighs would be joined.
    const ss_joint *own = &parts->joints[bone];
    if (margin < 0 && near.ties.bones[0] == (int32_t)bone && !own->goes_on && own->next &&
        near.widths > 0.3F * own->hard)
        return (ss_hardness_at){-1, {{(int32_t)bone, (int32_t)own->next}}, -margin};
    if (margin < 0) return (ss_hardness_at){-1, near.ties, -margin};
    return (ss_hardness_at){hard.label, hard.ties, glm_min(margin, hard.margin)};
}

typedef struct {
    ss_parts *parts;
    bool *is_plain;
    float *widths;
} survey;

// Where one sheet of a mesh goes from bone to bone it has to give. Only a figure's hands and feet,
// limbs that meet each other, and a lowered arm, are more likely to be touching.
static uint32_t joint_of_sheet(const ss_parts *parts, size_t a, size_t b) {
    const ss_solid *solid = parts->solid;
    const ss_skeleton *skeleton = parts->skeleton;
    if (!solid->side_normals || !solid->is_seen[a] || !solid->is_seen[b] ||
        !ss_share_sheet(solid, a, b))
        return SS_NONE;
    const bool is_later = parts->bones[a] > parts->bones[b];
    const uint32_t later = (uint32_t)parts->bones[is_later ? a : b];
    const ss_body_part limb = skeleton->bones[later].part,
                       other = skeleton->bones[parts->bones[is_later ? b : a]].part;
    if (limb == SS_UPPER_ARM && skeleton->kind == SS_BIPED &&
        (parts->joints[later].is_lowered || other < SS_CHEST))
        return SS_NONE;
    const bool is_root = limb == SS_UPPER_ARM || (skeleton->kind == SS_QUADRUPED &&
                                                  (limb == SS_FOREARM || limb == SS_SHIN));
    return skeleton->kind == SS_PLAIN_SHAPE || (is_root && other >= SS_HIPS && other <= SS_HEAD)
               ? later
               : SS_NONE;
}

static void mark_seams(void *context, size_t begin, size_t end) {
    const survey *task = context;
    const ss_parts *parts = task->parts;
    const ss_solid *solid = parts->solid;
    for (size_t i = begin; i < end; i++) {
        const uint32_t *row = ss_cloud_row(&solid->cloud, i), own = (uint32_t)parts->bones[i];
        task->is_plain[i] = true;
        for (size_t k = 1; k < solid->cloud.k / 2 && task->is_plain[i]; k++) {
            const uint32_t other = (uint32_t)parts->bones[row[k]];
            if (other == own) continue;
            uint32_t joint = ss_joint_between(parts, own, other, solid->places[i]);
            if (joint == SS_NONE) joint = joint_of_sheet(parts, i, row[k]);
            if (joint == SS_NONE) continue;
            task->is_plain[i] = false;
            parts->seam_ties[i] = (ss_ties){{(int32_t)joint, (int32_t)(own + other - joint)}};
        }
    }
}

static void measure_widths(void *context, size_t begin, size_t end) {
    const survey *task = context;
    for (size_t i = begin; i < end; i++)
        task->widths[i] = nearest_seam(task->parts, (uint32_t)task->parts->bones[i],
                                       task->parts->solid->places[i])
                              .widths;
}

// The most widths, up to one, within which no more than `share` lie. `counts` is a histogram.
static float widths_within(const uint32_t counts[STEPS + 1], float share) {
    uint32_t total = 0, sum = 0;
    int step = 0;
    for (int k = 0; k <= STEPS; k++)
        total += counts[k];
    while (step < STEPS && (float)(sum += counts[step]) <= share * (float)total)
        step++;
    return glm_max((float)step, 2) / STEPS;
}

ss_status ss_find_seams(ss_job *job, ss_arena *arena, ss_parts *parts) {
    SS_SCRATCH(scratch);
    const ss_solid *solid = parts->solid;
    const size_t count = solid->cloud.count, bones = parts->skeleton->count;
    survey task = {.parts = parts};
    uint32_t(*counts)[STEPS + 1];
    SS_ALLOC(scratch, task.is_plain, count);
    SS_ALLOC(scratch, task.widths, count);
    SS_ALLOC(scratch, counts, bones + 1);
    SS_ALLOC(arena, parts->seam_ties, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, mark_seams, &task));
    SS_TRY(ss_kdtree_of(arena, solid->places, task.is_plain, count, &parts->seams));
    SS_TRY(ss_parallel_job(job, count, GRAIN, measure_widths, &task));
    for (size_t i = 0; i < count; i++) {
        const size_t step = (size_t)(glm_min(task.widths[i], 1) * STEPS);
        counts[parts->bones[i]][step]++, counts[bones][step]++;
    }
    // A skeleton of the user's own is most likely a figure's too.
    const bool is_figure = parts->skeleton->bones[0].part != SS_ROOT;
    const float all = is_figure ? widths_within(counts[bones], 1 - LEAST_OF_ALL) : 1;
    for (size_t b = 0; b < bones; b++)
        parts->joints[b].hard = glm_min(all, widths_within(counts[b], 1 - LEAST_OF_BONE));
    return SS_OK;
}

ss_status ss_find_parts(ss_job *job, ss_arena *arena, const ss_solid *solid,
                        const ss_skeleton *skeleton, ss_parts *parts) {
    *parts = (ss_parts){.solid = solid, .skeleton = skeleton};
    SS_TRY(ss_measure_joints(arena, parts));
    SS_TRY(ss_flood_solid(job, arena, parts, NULL));
    SS_TRY(ss_assign_samples(job, arena, parts));
    if (solid->colors || solid->side_normals) SS_TRY(ss_settle_contacts(job, parts));
    return ss_find_seams(job, arena, parts);
}
