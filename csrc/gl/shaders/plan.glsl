// The blocks' motions and who follows them, as in play/plan.h and play/motion.h.

struct Influences {
    uvec4 blocks;
    vec4 weights;
};

struct Motion {
    vec4 rotation, dual;
    mat3x4 stretch, normals; // each column here is a row of the map
    float scale, handedness;
};

layout(std430, binding = 1) readonly buffer InfluenceBuffer { Influences influences[]; };
layout(std430, binding = 2) readonly buffer MotionBuffer { Motion motions[]; };
