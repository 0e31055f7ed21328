// Which discs blend into one surface, and with what weights (Botsch, Hornung, Zwicker and Kobbelt,
// "High-quality surface splatting on today's GPUs", 2005).

// So that the front of a thin part wins, a back face lies deeper by this many radii, and weighs less.
const float BACK_FACE_BIAS = 0.3, BACK_FACE_WEIGHT = 1.0 / 64.0;
// Added to the kernel, so that a sample which only rims cover still has some digits.
const float RIM_WEIGHT = 1e-3;

// How far behind the nearest disc another is still of its surface. `cosine` is from normal to eye.
float depth_tolerance(float radius, float cosine) {
    return 0.5 * radius / max(cosine, 0.25);
}

// The reconstruction kernel on the unit disc. Its power of 1.5 blends discs that are a radius apart
// almost linearly, so gradients show no terraces.
float disc_kernel(vec2 offset) {
    float falloff = max(1.0 - dot(offset, offset), 0.0);
    return falloff * sqrt(falloff);
}

// The columns are two conjugate half axes of a unit disc under a linear map, and its unit normal.
mat3 mapped_disc(mat3 linear_map, vec3 normal) {
    vec3 tangent = normalize(cross(normal, abs(normal.x) < 0.6 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
    vec3 u = linear_map * tangent, v = linear_map * cross(normal, tangent);
    return mat3(u, v, normalize(cross(u, v)) * sign(determinant(linear_map)));
}

// Levels of detail cross-fade by depth. `ramps` has two lines in it, each as an offset and a slope.
float fade_weight(vec4 ramps, float distance_ahead) {
    return clamp(min(ramps.x + ramps.y * distance_ahead, ramps.z + ramps.w * distance_ahead), 0.0, 1.0);
}

// Of two levels that cross-fade, one always has its discs at full size, so no holes open.
float fade_scale(float weight) {
    return min(2.0 * weight, 1.0);
}
