// Packs joints into batches in which no two move the same body, so that lanes can solve them at
// once. The batches do not depend on how many lanes there are.
#include "spring/system.h"

#include "base/sort.h"

enum { MAX_COLORS = 64 };

// Greedy edge colouring. The joints of a body with more neighbours than colours share the last.
static uint64_t color_joint(const ss_springs *springs, const ss_joint *joint, uint64_t *taken) {
    uint64_t *a = &taken[joint->blocks[0]], *b = &taken[joint->blocks[1]];
    const uint64_t color = (uint64_t)__builtin_ctzll(~(*a | *b) | 1ULL << (MAX_COLORS - 1));
    if (!springs->bodies[joint->blocks[0]].pinned) *a |= 1ULL << color;
    if (!springs->bodies[joint->blocks[1]].pinned) *b |= 1ULL << color;
    return color;
}

// Gives each joint its batch as its key, and returns how many there are.
static size_t cut_into_batches(const ss_springs *springs, const ss_joint *joints, ss_keyed *order,
                               size_t count, size_t *last_batches) {
    size_t batches = 0, filled = 0;
    for (size_t i = 0; i < count; i++) {
        const ss_joint *joint = &joints[order[i].value];
        bool fits =
            i && filled < SS_PACKET && joints[order[i - 1].value].diagonal == joint->diagonal;
        for (int side = 0; side < 2; side++) {
            const int32_t block = joint->blocks[side];
            fits = fits && (springs->bodies[block].pinned || last_batches[block] != batches);
        }
        if (!fits) batches++, filled = 0;
        filled++;
        last_batches[joint->blocks[0]] = last_batches[joint->blocks[1]] = batches;
        order[i].key = batches - 1;
    }
    return batches;
}

static void add_to_batch(const ss_springs *springs, const ss_joint *joint, ss_joint_batch *batch) {
    const size_t lane = batch->count++;
    batch->diagonal = joint->diagonal;
    batch->length[lane] = joint->length;
    batch->share[lane] = joint->share;
    for (int side = 0; side < 2; side++)
        batch->blocks[side][lane] = (uint32_t)joint->blocks[side];
    for (int k = 0; k < 3; k++) {
        batch->along[k][lane] = joint->along.raw[k];
        batch->normal[k][lane] = joint->normal.raw[k];
    }
    for (int spring = 0; spring < SS_JOINT_SPRINGS; spring++)
        batch->stiffnesses[spring][lane] = ss_per_substep(springs, joint->stiffnesses[spring]);
}

ss_status ss_springs_batch_joints(ss_arena *arena, ss_arena *scratch, const ss_joint *joints,
                                  size_t count, ss_springs *springs) {
    ss_keyed *order;
    uint64_t *taken;
    size_t *last_batches;
    SS_ALLOC(scratch, order, count);
    SS_ALLOC(scratch, taken, 2 * springs->body_count);
    SS_ALLOC(scratch, last_batches, springs->body_count);
    // The soft diagonals go first, since the springs that are solved last are met best.
    for (size_t i = 0; i < count; i++) {
        const size_t group = !joints[i].diagonal;
        const uint64_t color =
            color_joint(springs, &joints[i], taken + group * springs->body_count);
        order[i] = (ss_keyed){group * MAX_COLORS + color, (uint32_t)i};
    }
    SS_TRY(ss_sort_keyed(order, count));
    springs->batch_count = cut_into_batches(springs, joints, order, count, last_batches);
    SS_ALLOC(arena, springs->batches, springs->batch_count);
    // Spare lanes join the world to itself, with no stiffness.
    for (size_t i = 0; i < springs->batch_count; i++)
        for (size_t lane = 0; lane < SS_PACKET; lane++)
            springs->batches[i].blocks[0][lane] = springs->batches[i].blocks[1][lane] =
                (uint32_t)springs->body_count;
    for (size_t i = 0; i < count; i++)
        add_to_batch(springs, &joints[order[i].value], &springs->batches[order[i].key]);
    return SS_OK;
}
