// Blinn-Phong lighting, in linear light. All directions have unit length.

// Lambert's law, as under a broad lamp: `wrap` takes the light round past the terminator, and
// `softness` rounds that edge off.
float diffuse_term(vec3 normal, vec3 to_light, float wrap, float softness) {
    float cosine = dot(normal, to_light) + wrap;
    return 0.5 * (cosine + sqrt(cosine * cosine + softness)) / ((1.0 + wrap) * (1.0 + wrap));
}

float specular_term(vec3 normal, vec3 to_light, vec3 to_eye, float shininess) {
    return pow(max(dot(normal, normalize(to_light + to_eye)), 0.0), shininess);
}

// A key light, a fill light and a sky that move with the camera, where x is right, y down and z
// ahead. Together they give at most about 1, so colours stay true.
#define KEY_LIGHT normalize(vec3(-0.42, -0.52, -0.74))
#define FILL_LIGHT normalize(vec3(0.8, 0.15, -0.58))

float camera_lights(vec3 normal) {
    return 0.11 - 0.04 * normal.y + 0.81 * diffuse_term(normal, KEY_LIGHT, 0.0, 0.06) +
           0.19 * diffuse_term(normal, FILL_LIGHT, 0.0, 0.06);
}

// `normal` is on the side of the eye. Towards the silhouette both sides get the same light, so that
// nothing jumps when a disc turns over.
vec3 shade(vec3 albedo, vec3 normal, vec3 to_eye) {
    float far_side = 0.5 - 0.5 * smoothstep(0.0, 0.16, dot(normal, to_eye));
    return albedo * mix(camera_lights(normal), camera_lights(-normal), far_side) +
           0.05 * specular_term(normal, KEY_LIGHT, to_eye, 64.0);
}
