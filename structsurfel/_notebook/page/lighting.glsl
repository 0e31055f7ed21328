// Lights that move with the camera. Together they give at most about 1, so colours stay true.

const vec3 KEY = normalize(vec3(-0.42, -0.52, -0.74));
const vec3 FILL = normalize(vec3(0.8, 0.15, -0.58));

vec3 to_linear(vec3 srgb) {
    vec3 curve = pow((srgb + 0.055) / 1.055, vec3(2.4));
    return mix(srgb / 12.92, curve, greaterThan(srgb, vec3(0.04045)));
}

vec3 to_srgb(vec3 light) {
    vec3 curve = 1.055 * pow(max(light, 1e-4), vec3(1.0 / 2.4)) - 0.055;
    return mix(light * 12.92, curve, greaterThan(light, vec3(0.0031308)));
}

// Lambert's law, with the edge of the shadow rounded off as by a broad lamp.
float lamp(vec3 normal, vec3 to_light) {
    float cosine = dot(normal, to_light);
    return 0.5 * (cosine + sqrt(cosine * cosine + 0.06));
}

float diffuse(vec3 normal) {
    float sky = 0.11 - 0.04 * normal.y;
    return sky + 0.81 * lamp(normal, KEY) + 0.19 * lamp(normal, FILL);
}

// `normal` is on the side of the eye. Towards the outline both sides get the same light, so that
// nothing jumps when a disc turns over.
vec3 shade(vec3 albedo, vec3 normal, vec3 to_eye) {
    float far_side = 0.5 - 0.5 * smoothstep(0.0, 0.16, dot(normal, to_eye));
    float gloss = max(dot(normal, normalize(KEY + to_eye)), 0.0);
    for (int squarings = 0; squarings < 6; squarings++)
        gloss *= gloss;
    return albedo * mix(diffuse(normal), diffuse(-normal), far_side) + 0.05 * gloss;
}
