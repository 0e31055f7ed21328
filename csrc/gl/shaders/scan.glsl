// One level of a prefix sum. Upward, each sum adds up its 32 below; downward, those become the
// totals of all that comes before them. Sums stop at SS_TOO_MANY, so that they cannot wrap round.

layout(std430, binding = 4) buffer SumBuffer { uint sums[]; };
layout(location = 0) uniform uvec3 starts; // of the level below, of this one, and of the next
layout(location = 1) uniform bool downward;
layout(location = 2) uniform bool top; // its one sum stays the total

void main() {
    uint own = starts.y + invocation_index();
    if (own >= starts.z) return;
    uint first = starts.x + 32u * invocation_index(), end = min(first + 32u, starts.y);
    uint sum = downward && !top ? sums[own] : 0u;
    for (uint i = first; i < end; i++) {
        uint count = sums[i];
        if (downward) sums[i] = sum;
        sum = min(sum + count, uint(SS_TOO_MANY));
    }
    if (!downward) sums[own] = sum;
}
