// Bounds the cluster that a work group's discs make, by a reduction in shared memory.

struct Cluster {
    vec3 middle;
    float radius; // of its largest disc; negative if no one matrix moves them all
    vec3 half_size;
    int block;
    vec4 normal; // of its first disc
};

layout(std430, binding = 0) readonly buffer SurfelBuffer { Surfel surfels[]; };
layout(std430, binding = 1) readonly buffer BlockBuffer { int blocks[]; };
layout(std430, binding = 2) writeonly buffer ClusterBuffer { Cluster clusters[]; };
layout(location = 1) uniform bool has_blocks;

// The last of a low is negative for a disc of another block, and the last of a high is a radius.
shared vec4 lows[GROUP_SIZE], highs[GROUP_SIZE];

// New discs have the matrix of the soft ones.
int block_of(uint slot) {
    return has_blocks && surfels[slot].color < GENERATED ? blocks[slot] : -1;
}

void main() {
    uint first = SLOT - LANE, slot = IS_IDLE ? first : SLOT;
    vec4 low = vec4(surfels[slot].position, block_of(slot) == block_of(first) ? 0.0 : -1.0);
    vec4 high = vec4(low.xyz, surfels[slot].radius);
    for (uint reach = GROUP_SIZE / 2u; reach > 0u; reach /= 2u) {
        if (LANE >= reach && LANE < 2u * reach) lows[LANE] = low, highs[LANE] = high;
        synchronize();
        if (LANE < reach) low = min(low, lows[LANE + reach]), high = max(high, highs[LANE + reach]);
    }
    if (LANE > 0u) return;
    precise vec3 middle = 0.5 * low.xyz + 0.5 * high.xyz;
    clusters[GROUP] = Cluster(middle, low.w < 0.0 ? -1.0 : high.w, max(high.xyz - middle, middle - low.xyz),
                              block_of(first), vec4(surfels[first].normal, 0.0));
}
