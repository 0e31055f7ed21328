// Dual-quaternion skinning of the links' corners, blended with their places on the subdivided cage. The
// twin of move_nodes in nodes.inc.

struct Rider {
    vec4 weights, offset;
    uvec4 corners;
};

layout(std430, binding = 0) writeonly buffer NodeBuffer { vec4 nodes[]; };
layout(std430, binding = 3) readonly buffer RestBuffer { vec4 rest[]; };
layout(std430, binding = 4) readonly buffer RiderBuffer { Rider riders[]; };
layout(binding = 0) uniform samplerBuffer cage; // a position and a rotation for each point
// As ss_packed_weights has them.
layout(binding = 1) uniform usamplerBuffer pull_starts;
layout(binding = 2) uniform usamplerBuffer pull_motions;
layout(binding = 3) uniform samplerBuffer pull_weights;
layout(binding = 4) uniform samplerBuffer shifts; // as ss_vector_packet
layout(location = 1) uniform bool stretched;
layout(location = 2) uniform bool caged;
layout(location = 3) uniform ivec2 warp; // whether the nodes are shifted, and their offsets too

void main() {
    if (IS_IDLE) return;
    int packet = int(ITEM / 8u), lane = int(ITEM % 8u), end = int(texelFetch(pull_starts, packet + 1).x);
    vec4 rotation = vec4(0), dual = vec4(0);
    mat3x4 stretch = mat3x4(stretched ? 0.0 : 1.0);
    vec2 size = vec2(stretched ? 0.0 : 1.0);
    for (int k = int(texelFetch(pull_starts, packet).x); k < end; k++) {
        uint block = texelFetch(pull_motions, k).x;
        float weight = texelFetch(pull_weights, 2 * k + lane / 4)[lane % 4];
        rotation += weight * motions[block].rotation;
        dual += weight * motions[block].dual;
        if (!stretched) continue;
        stretch += weight * motions[block].stretch;
        size += weight * vec2(motions[block].soft_scale, motions[block].handedness);
    }
    vec3 shift = vec3(0);
    for (int axis = 0; axis < 3 * warp.x; axis++)
        shift[axis] = texelFetch(shifts, 6 * packet + 2 * axis + lane / 4)[lane % 4];
    vec3 position = screw(rotation, dual, vec4(rest[SLOT].xyz + shift, 1) * stretch);
    if (caged && riders[SLOT].weights.w > 0.0) {
        Rider rider = riders[SLOT];
        position *= 1.0 - rider.weights.w;
        rotation = vec4(0);
        for (int k = 0; k < 3; k++) {
            position += rider.weights[k] * texelFetch(cage, int(2u * rider.corners[k])).xyz;
            rotation += rider.weights[k] * texelFetch(cage, int(2u * rider.corners[k] + 1u));
        }
        vec3 offset = rider.offset.xyz + float(warp.y) * rider.weights.w * shift;
        position += screw(rotation, vec4(0), vec4(offset, 0) * stretch);
    }
    nodes[SLOT] = vec4(position, rest[SLOT].w * (size.y < 0.0 ? -size.x : size.x));
}
