// The nodes' weights of blocks and modes, as the kernels of both devices read them.
#pragma once

#include "play/plan.h"

// The nodes of a packet mostly follow the same motions. Packet p follows motions[k], with the
// weights weights[k], for k in [starts[p], starts[p + 1]). Its first is a block's.
typedef struct {
    uint32_t *starts, *motions;
    ss_floats *weights;
} ss_packed_weights;

ss_status ss_pack_weights(ss_job *job, ss_arena *arena, const ss_plan *plan,
                          ss_packed_weights *out);

// The place of `motion` in a list, or `count` if it is not there.
static inline uint32_t ss_place_in(const uint32_t *motions, uint32_t count, uint32_t motion) {
    uint32_t place = 0;
    while (place < count && motions[place] != motion)
        place++;
    return place;
}
