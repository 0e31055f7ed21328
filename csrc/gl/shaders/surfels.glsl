// A frame's surfels: all positions, then all normals, all radii, and the new ones' colours.

struct Look {
    vec3 normal;
    uint color;
};

layout(std430, binding = 0) readonly buffer NodeBuffer { vec4 nodes[]; };
layout(std430, binding = 5) buffer PosedLookBuffer { Look posed_looks[]; };
layout(std430, binding = 6) buffer SurfelBuffer { uint words[]; };
layout(location = 2) uniform uvec2 surfel_counts; // soft and new
layout(location = 3) uniform vec4 placement;      // shift and unit

void write_surfel(uint surfel, vec3 position, vec3 normal, float radius) {
    uint count = surfel_counts.x + surfel_counts.y;
    position = placement.xyz + position * placement.w;
    for (uint axis = 0u; axis < 3u; axis++) {
        words[3u * surfel + axis] = floatBitsToUint(position[axis]);
        words[3u * (count + surfel) + axis] = floatBitsToUint(normal[axis]);
    }
    words[6u * count + surfel] = floatBitsToUint(radius * placement.w);
}

// Three bytes, which may straddle two words.
void write_color(uint new_surfel, uint color) {
    uint word = 7u * (surfel_counts.x + surfel_counts.y) + 3u * new_surfel / 4u;
    uint shift = 8u * (3u * new_surfel % 4u);
    atomicOr(words[word], color << shift);
    if (shift > 8u) atomicOr(words[word + 1u], color >> (32u - shift));
}
