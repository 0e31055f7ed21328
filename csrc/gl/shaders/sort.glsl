// One digit of a radix sort. An invocation counts the digits in a run of pairs. Once a prefix sum
// has turned those counts into places, it deals its pairs out.

layout(std430, binding = 0) readonly restrict buffer FromBuffer { uvec2 from[]; };
layout(std430, binding = 1) writeonly restrict buffer ToBuffer { uvec2 to[]; };
layout(std430, binding = 2) restrict buffer PlaceBuffer { uint places[]; };
layout(location = 1) uniform uvec3 pass; // the number of pairs, that of runs, and the digit's shift

const uint RUN = 512u;

void main() {
    if (IS_IDLE) return;
    uint end = min(RUN * (ITEM + 1u), pass.x);
    for (uint i = RUN * ITEM; i < end; i++) {
        uvec2 pair = from[i];
        uint place = places[(pair.x >> pass.z & 255u) * pass.y + ITEM]++;
#ifdef DEAL
        to[place] = pair;
#endif
    }
}
