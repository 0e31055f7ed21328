// The record of a Gaussian on the device, as in gl/gaussians.h.

const uint NEW_PLACEMENT = 0u, SOFT_PLACEMENT = 1u;
const uint UNSEEN = 0xFFFFFFFFu; // as a sort key

struct Gaussian { // ss_packed_shape
    vec3 position;
    float opacity;
    vec3 scales;
    uint placement;
    vec4 rotation;
};
