// Finds each node's normal, and writes the soft surfels. The twin of write_soft in soft.inc.

struct Chords {
    vec4 terms;
    uvec4 ends;
};

layout(std430, binding = 3) readonly buffer ChordBuffer { Chords chords[]; };
layout(std430, binding = 4) readonly buffer LookBuffer { Look looks[]; };
layout(location = 0) uniform uint node_count;
layout(location = 1) uniform float coarsening;

vec3 carried_normal(uint node) {
    vec4 baked = vec4(looks[node].normal, 0);
    vec3 sum = vec3(0);
    for (int k = 0; k < 4; k++)
        sum += influences[node].weights[k] * (baked * motions[influences[node].blocks[k]].normals);
    return dot(sum, sum) > 1e-30 ? sum : baked.xyz;
}

void main() {
    uint node = invocation_index();
    if (node >= node_count) return;
    vec4 own = nodes[node], terms = chords[node].terms;
    uvec4 ends = chords[node].ends;
    vec3 t = nodes[ends.x].xyz - nodes[ends.y].xyz, s = nodes[ends.z].xyz - nodes[ends.w].xyz;
    vec3 across = cross(t, s), normal;
    float radius = abs(own.w), area = length(across);
    if (area * abs(terms.z) > 1e-3 * radius * radius)
        normal = across * terms.z * sign(own.w) + cross(s * terms.x - t * terms.y, across) * (radius / area);
    else
        normal = carried_normal(node);
    normal = normalize(normal);
    posed_looks[node] = Look(normal, looks[node].color);
    if (node < surfel_counts.x) write_surfel(node, own.xyz, normal, radius * coarsening);
}
