// What the stages of splatting share. The view space has x to the right, y down and z ahead, and is
// scaled so that every depth is below 1. Lengths on the screen are in samples.

// Half the width of the ramp that smooths a disc's outline.
const float RAMP = 0.75;

struct Disc {
    vec2 center, long_axis, half_axes; // The ellipse that the disc projects to.
    float coverage;                    // Below 1 for a disc that is narrower than the ramp.
    float weight;
    vec3 nearness;       // 1 / depth: its slopes across the screen, and its value at the centre.
    vec2 nearness_range;
    float back_bias;     // Added to the depth. Zero if the disc faces the eye.
    float tolerance;     // How far behind the nearest disc this one is still the same surface.
    vec3 albedo, normal;
    vec3 lit;
};
