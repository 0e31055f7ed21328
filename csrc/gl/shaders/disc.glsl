// The record of a surfel on the device: ss_disc in gl/discs.h.

struct Surfel {
    vec3 position;
    float radius;
    vec3 normal;
    uint color;
};

const uint GENERATED = 0xFF000000u; // in the colour
