// The output of posing: a frame's soft surfels, and then its new ones.

layout(std430, binding = 0) writeonly buffer SurfelBuffer { Surfel surfels[]; };
layout(binding = 0) uniform samplerBuffer nodes;
layout(location = 2) uniform uint soft_count;
layout(location = 3) uniform vec4 placement; // shift and unit

vec4 node_at(uint node) {
    return texelFetch(nodes, int(node));
}

void write_surfel(vec3 position, vec3 normal, float radius, uint color) {
    surfels[SLOT] = Surfel(placement.xyz + position * placement.w, radius * placement.w, normal, color);
}
