#include "kinematics/retarget_steps.h"

#include "base/arena.h"
#include "base/parallel.h"

enum { GRAIN = 64 };

static bool is_below(int32_t index, size_t count) {
    return index >= 0 && (size_t)index < count;
}

static bool is_optional(int32_t index, size_t count) {
    return index == -1 || is_below(index, count);
}

static bool is_sound(const ss_target *target, size_t tracks) {
    const size_t count = target->joint_count;
    bool is_good = target->foot_count <= target->limb_count &&
                   target->limb_count <= SS_MOST_LIMBS && is_optional(target->waist, count) &&
                   is_optional(target->steady, count);
    for (size_t j = 0; is_good && j < count; j++) {
        const ss_drive drive = target->drives[j];
        is_good = (j == 0 || target->parents[j] >= 0) &&
                  ((j > 0 && drive.from == -1) ||
                   (is_below(drive.from, tracks) && is_below(drive.to, tracks)));
    }
    for (size_t k = 0; is_good && k < target->limb_count; k++) {
        const ss_limb_joints limb = target->limbs[k];
        is_good = ss_is_limb(count, target->parents, limb) &&
                  target->drives[limb.upper].from >= 0 && target->drives[limb.lower].from >= 0 &&
                  target->drives[limb.end].from >= 0;
    }
    for (size_t k = 0; is_good && k < target->foot_count * SS_SOLE_POINTS; k++)
        is_good = is_below(target->soles[k].joint, count);
    for (size_t k = 0; is_good && k < target->foot_count; k++)
        is_good = is_optional(target->toes[k], count);
    for (size_t k = 0; is_good && k < target->trunk_count; k++)
        is_good = is_below(target->trunk[k].joint, count);
    return is_good;
}

static void copy_poses(void *context, size_t begin, size_t end) {
    for (size_t frame = begin; frame < end; frame++)
        ss_copy_pose(context, frame);
}

static void lock_feet(void *context, size_t begin, size_t end) {
    for (size_t foot = begin; foot < end; foot++)
        ss_lock_foot(context, foot);
}

static void settle_poses(void *context, size_t begin, size_t end) {
    for (size_t frame = begin; frame < end; frame++) {
        ss_plant_feet(context, frame);
        ss_find_swings(context, frame);
    }
}

static void swing_arms(void *context, size_t begin, size_t end) {
    for (size_t frame = begin; frame < end; frame++)
        ss_swing_arms(context, frame);
}

ss_status ss_retarget(ss_job *job, const ss_target *target, const ss_source_motion *source,
                      versors *turns, vec3s *root_places) {
    const size_t joints = target->joint_count, frames = source->frame_count;
    SS_TRY(ss_check_tree(job, joints, target->parents));
    if (!is_sound(target, source->track_count) || !(source->fps > 0))
        return SS_FAIL(job, SS_BAD_INPUT, "the target refers to a joint or track that is missing");
    if (frames > SIZE_MAX / (joints + SS_MOST_LIMBS)) return SS_NO_MEMORY;
    SS_SCRATCH(scratch);
    ss_retargeting work = {.target = target, .source = source};
    SS_ALLOC(scratch, work.turns, frames * joints);
    SS_ALLOC(scratch, work.places, frames * joints);
    SS_ALLOC(scratch, work.offsets, frames * target->foot_count);
    SS_ALLOC(scratch, work.holds, frames * target->foot_count);
    SS_ALLOC(scratch, work.swings, frames * target->limb_count);
    SS_TRY(ss_parallel_job(job, frames, GRAIN, copy_poses, &work));
    SS_TRY(ss_parallel_job(job, target->foot_count, 1, lock_feet, &work));
    SS_TRY(ss_parallel_job(job, frames, GRAIN, settle_poses, &work));
    SS_TRY(ss_parallel_job(job, frames, GRAIN, swing_arms, &work));
    for (size_t frame = 0; frame < frames; frame++) {
        const ss_posture posture = ss_posture_at(&work, frame);
        root_places[frame] = posture.places[0];
        for (size_t j = 0; j < joints; j++) {
            const versors above = j ? posture.turns[target->parents[j]] : SS_NO_TURN;
            turns[j * frames + frame] = q_mul(q_inverse(above), posture.turns[j]);
        }
    }
    return SS_OK;
}
