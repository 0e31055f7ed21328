// One level of a prefix sum. Upward, each sum adds up its 32 below; downward, those become the
// totals of all that comes before them. Sums stop at SS_TOO_MANY, so that they cannot wrap round.

layout(std430, binding = 0) buffer LowerBuffer { uint lower[]; };
layout(std430, binding = 1) buffer SumBuffer { uint sums[]; };
layout(location = 1) uniform uint lower_count;
layout(location = 2) uniform bool downward;
layout(location = 3) uniform bool top; // its one sum stays the total

void main() {
    if (IS_IDLE) return;
    uint first = 32u * SLOT, end = first + min(32u, lower_count - 32u * ITEM);
    uint sum = downward && !top ? sums[SLOT] : 0u;
    for (uint i = first; i < end; i++) {
        uint count = lower[i];
        if (downward) lower[i] = sum;
        sum = min(sum + count, uint(SS_TOO_MANY));
    }
    if (!downward) sums[SLOT] = sum;
}
