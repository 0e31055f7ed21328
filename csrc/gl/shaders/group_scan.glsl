// A prefix sum across the work group, in shared memory (Hillis and Steele). Sums stop at SS_TOO_MANY,
// so that they cannot wrap round.

shared uint partial_sums[2][GROUP_SIZE];

uint capped_sum(uint a, uint b) {
    return min(a + b, uint(SS_TOO_MANY));
}

// The sum of the values of the lanes before this one. Every lane must call it, and only once.
uint sum_of_earlier_lanes(uint value) {
    uint side = 0u;
    partial_sums[side][LANE] = value;
    for (uint reach = 1u; reach < GROUP_SIZE; reach *= 2u) {
        synchronize();
        if (LANE >= reach) value = capped_sum(value, partial_sums[side][LANE - reach]);
        side ^= 1u;
        partial_sums[side][LANE] = value;
    }
    synchronize();
    return LANE > 0u ? partial_sums[side][LANE - 1u] : 0u;
}
