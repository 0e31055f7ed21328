// One level of a prefix sum, with four words for each lane. Upward, a work group adds up its words.
// Downward, each word becomes the total of all that comes before it.

layout(std430, binding = 0) buffer LowerBuffer { uvec4 lower[]; };
layout(std430, binding = 1) buffer SumBuffer { uint sums[]; }; // one for each work group
layout(location = 1) uniform uint lower_count;
layout(location = 2) uniform bool downward;
layout(location = 3) uniform bool top; // its one sum stays the total

void main() {
    uvec4 words = uvec4(0), starts = uvec4(0);
    if (!IS_IDLE) words = lower[SLOT] * uvec4(lessThan(4u * ITEM + uvec4(0, 1, 2, 3), uvec4(lower_count)));
    starts.y = words.x;
    starts.z = capped_sum(starts.y, words.y);
    starts.w = capped_sum(starts.z, words.z);
    uint own = capped_sum(starts.w, words.w), before = sum_of_earlier_lanes(own);
    if (downward && !IS_IDLE)
        lower[SLOT] = min(starts + capped_sum(before, top ? 0u : sums[GROUP]), uint(SS_TOO_MANY));
    if (!downward && LANE == GROUP_SIZE - 1u) sums[GROUP] = capped_sum(before, own);
}
