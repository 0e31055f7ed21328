// A projected disc, as the stages of splatting share it. View space has x to the right, y down and z
// ahead. Lengths on the screen are in samples.

layout(location = 3) uniform vec3 lens; // The axis's place on the canvas, and the focal length.
layout(location = 4) uniform vec2 canvas_size;

// Past its rim a disc fades out over this width.
const float RAMP = 1.0;

struct Disc {
    vec2 center, long_axis, half_axes; // The ellipse that the disc projects to.
    float coverage;                    // Below 1 for a disc that is narrower than the ramp.
    float presence;                    // Below 1 for a disc that is much smaller than most.
    float weight;                      // Of its layer.
    vec3 nearness;       // 1 / depth: its slopes across the screen, and its value at the centre.
    vec2 nearness_range;
    float back_bias;     // Added to the depth. Zero if the disc faces the eye.
    float tolerance;     // How far behind the nearest disc this one is still the same surface.
    vec3 albedo, lit;
    vec2 normal;
};

// Normals are summed as two numbers, in stereographic projection. None that faces the eye is near
// its pole.
vec2 flatten_normal(vec3 normal) {
    return normal.xy / (1.0 - normal.z);
}

vec3 restore_normal(vec2 flattened) {
    float square = dot(flattened, flattened);
    return vec3(2.0 * flattened, square - 1.0) / (square + 1.0);
}
