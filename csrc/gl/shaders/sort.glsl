// One 8-bit digit of a radix sort (Satish, Harris and Garland, "Designing efficient sorting algorithms
// for manycore GPUs", 2009). Each work group counts the digits in its run of pairs. Once a prefix sum
// has turned those histograms into places, it sorts the run in shared memory and scatters it.

layout(std430, binding = 0) readonly restrict buffer FromBuffer { uvec2 from[]; };
layout(std430, binding = 1) writeonly restrict buffer ToBuffer { uvec2 to[]; };
layout(std430, binding = 2) restrict buffer PlaceBuffer { uint places[]; }; // by digit, then by run
layout(location = 1) uniform uvec3 pass; // the number of pairs, that of runs, and the digit's shift

// There are as many digits as lanes, and each lane looks after one.
const uint ROUNDS = 8u, RUN = ROUNDS * GROUP_SIZE;
#define OWN_PLACE places[LANE * pass.y + GROUP]

shared uint counts[GROUP_SIZE];

uint digit_of(uvec2 pair) {
    return pair.x >> pass.z & 255u;
}

#ifndef SCATTER

void main() {
    counts[LANE] = 0u;
    synchronize();
    for (uint i = RUN * GROUP + LANE; i < min(RUN * (GROUP + 1u), pass.x); i += GROUP_SIZE)
        atomicAdd(counts[digit_of(from[i])], 1u);
    synchronize();
    OWN_PLACE = counts[LANE];
}

#else

const uint MASK_WORDS = GROUP_SIZE / 32u;

// First, for each digit, a bit for each lane that has it. Then the sorted keys, and their values.
shared uint words[2u * RUN];
#define MASK(digit, word) words[(word) * GROUP_SIZE + (digit)]

// How many pairs of the run come before this lane's and have its digit. Atomic counts would give an
// order that differs from one time to the next, and so would not be stable.
uint rank_of(uint digit) {
    atomicOr(MASK(digit, LANE / 32u), 1u << LANE % 32u);
    synchronize();
    uint rank = counts[digit] + uint(bitCount(MASK(digit, LANE / 32u) & ((1u << LANE % 32u) - 1u)));
    for (uint word = 0u; word < LANE / 32u; word++)
        rank += uint(bitCount(MASK(digit, word)));
    synchronize();
    uint added = 0u;
    for (uint word = 0u; word < MASK_WORDS; word++) {
        added += uint(bitCount(MASK(LANE, word)));
        MASK(LANE, word) = 0u;
    }
    counts[LANE] += added;
    synchronize();
    return rank;
}

void main() {
    uint first = RUN * GROUP, size = min(RUN, pass.x - first), ranks[ROUNDS];
    uvec2 pairs[ROUNDS];
    // The last run is padded with keys that sort last.
    for (uint k = 0u; k < ROUNDS; k++) {
        pairs[k] = uvec2(0xFFFFFFFFu);
        if (k * GROUP_SIZE + LANE < size) pairs[k] = from[first + k * GROUP_SIZE + LANE];
    }
    counts[LANE] = 0u;
    for (uint word = 0u; word < MASK_WORDS; word++)
        MASK(LANE, word) = 0u;
    synchronize();
    for (uint k = 0u; k < ROUNDS; k++)
        ranks[k] = rank_of(digit_of(pairs[k]));

    uint start = sum_of_earlier_lanes(counts[LANE]);
    counts[LANE] = start;
    synchronize();
    for (uint k = 0u; k < ROUNDS; k++) {
        uint place = counts[digit_of(pairs[k])] + ranks[k];
        words[place] = pairs[k].x;
        words[RUN + place] = pairs[k].y;
    }
    synchronize();

    // Neighbouring lanes now write neighbouring pairs.
    counts[LANE] = OWN_PLACE - start;
    synchronize();
    for (uint place = LANE; place < size; place += GROUP_SIZE) {
        uvec2 pair = uvec2(words[place], words[RUN + place]);
        to[counts[digit_of(pair)] + place] = pair;
    }
}

#endif
