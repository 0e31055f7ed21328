// Skin weights and the blocks' dual quaternions, as in play/plan.h and play/motion.h.

struct Influences {
    uvec4 blocks;
    vec4 weights;
};

struct Motion {
    vec4 rotation, dual;
    mat3x4 stretch, normals; // each column here is a row of the map
    float scale, handedness, soft_scale;
};

layout(std430, binding = 1) readonly buffer InfluenceBuffer { Influences influences[]; };
layout(std430, binding = 2) readonly buffer MotionBuffer { Motion motions[]; };

// Transforms a point by a dual quaternion of any length.
vec3 screw(vec4 rotation, vec4 dual, vec3 p) {
    vec3 inner = cross(rotation.xyz, p) + p * rotation.w + dual.xyz;
    vec3 change = cross(rotation.xyz, inner) + dual.xyz * rotation.w - rotation.xyz * dual.w;
    return p + change * (2.0 / (dot(rotation, rotation) + 1e-20));
}
