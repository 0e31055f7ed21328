// Finds each node's posed normal from two chords, and writes the soft surfels. The twin of write_soft
// in soft.inc.

struct Chords {
    vec4 terms;
    uvec4 ends;
};

struct Look {
    vec3 normal;
    uint color;
};

layout(std430, binding = 3) readonly buffer ChordBuffer { Chords chords[]; };
layout(std430, binding = 4) readonly buffer LookBuffer { Look looks[]; };
layout(std430, binding = 5) writeonly buffer PosedLookBuffer { Look posed_looks[]; };
layout(location = 1) uniform float coarsening;

vec3 carried_normal() {
    vec4 baked = vec4(looks[SLOT].normal, 0);
    vec3 sum = vec3(0);
    for (int k = 0; k < 4; k++)
        sum += influences[SLOT].weights[k] * (baked * motions[influences[SLOT].blocks[k]].normals);
    return dot(sum, sum) > 1e-30 ? sum : baked.xyz;
}

void main() {
    if (IS_IDLE) return;
    vec4 own = node_at(ITEM), terms = chords[SLOT].terms;
    uvec4 ends = chords[SLOT].ends;
    vec3 t = node_at(ends.x).xyz - node_at(ends.y).xyz, s = node_at(ends.z).xyz - node_at(ends.w).xyz;
    vec3 across = cross(t, s), normal;
    float radius = abs(own.w), area = length(across);
    if (area * abs(terms.z) > 1e-3 * radius * radius)
        normal = across * terms.z * sign(own.w) + cross(s * terms.x - t * terms.y, across) * (radius / area);
    else
        normal = carried_normal();
    normal = normalize(normal);
    posed_looks[SLOT] = Look(normal, looks[SLOT].color);
    if (ITEM < soft_count) write_surfel(own.xyz, normal, radius * coarsening, looks[SLOT].color & ~GENERATED);
}
