// The sRGB transfer function, both ways.

vec3 linear_from_srgb(vec3 srgb) {
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

vec3 srgb_from_linear(vec3 rgb) {
    vec3 curve = 1.055 * pow(max(rgb, 1e-4), vec3(1.0 / 2.4)) - 0.055;
    return mix(rgb * 12.92, curve, step(0.0031308, rgb));
}
