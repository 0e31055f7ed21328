// Bounds the discs' spheres along six directions, by atomic maxima.

layout(std430, binding = 2) buffer KeyBuffer { uint keys[6]; };
layout(location = 2) uniform vec3 directions[6];

// Keys sort as their values do.
uint key_of(float value) {
    uint bits = floatBitsToUint(value);
    return bits >> 31 != 0u ? ~bits : bits | 0x80000000u;
}

void main() {
    Surfel own;
    float grain, weight;
    if (!place_surfel(piece_at(GROUP), own, grain, weight)) return;
    for (int i = 0; i < 6; i++) {
        uint key = key_of(dot(own.position, directions[i]) + own.radius);
        if (key > keys[i]) atomicMax(keys[i], key);
    }
}
