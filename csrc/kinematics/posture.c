#include "kinematics/posture.h"

bool ss_is_in_branch(size_t count, const int32_t *parents, int32_t joint, int32_t ancestor) {
    if (ancestor < 0 || joint < 0 || (size_t)joint >= count) return false;
    while (joint > ancestor)
        joint = parents[joint];
    return joint == ancestor;
}

ss_status ss_check_tree(ss_job *job, size_t count, const int32_t *parents) {
    if (count == 0 || count > INT32_MAX) return SS_FAIL(job, SS_BAD_INPUT, "there is no skeleton");
    for (int32_t joint = 0; joint < (int32_t)count; joint++)
        if (parents[joint] != -1 && !ss_is_in_branch(count, parents, joint - 1, parents[joint]))
            return SS_FAIL(job, SS_BAD_INPUT, "joint %d is not in depth-first order", joint);
    return SS_OK;
}

bool ss_is_limb(size_t count, const int32_t *parents, ss_limb_joints limb) {
    return limb.upper < limb.lower && limb.lower < limb.end &&
           ss_is_in_branch(count, parents, limb.end, limb.lower) &&
           ss_is_in_branch(count, parents, limb.lower, limb.upper);
}

static size_t branch_end(const ss_posture *posture, int32_t joint) {
    size_t end = (size_t)joint + 1;
    while (end < posture->count && posture->parents[end] >= joint)
        end++;
    return end;
}

void ss_turn_branch(const ss_posture *posture, int32_t joint, versors turn) {
    const vec3s pivot = posture->places[joint];
    for (size_t j = (size_t)joint, end = branch_end(posture, joint); j < end; j++) {
        posture->turns[j] = q_mul(turn, posture->turns[j]);
        posture->places[j] = v3_add(pivot, q_rotate(turn, v3_sub(posture->places[j], pivot)));
    }
}

void ss_move_branch(const ss_posture *posture, int32_t joint, vec3s shift) {
    for (size_t j = (size_t)joint, end = branch_end(posture, joint); j < end; j++)
        posture->places[j] = v3_add(posture->places[j], shift);
}
