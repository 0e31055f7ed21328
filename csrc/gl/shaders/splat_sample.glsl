// The two passes of Botsch, Hornung, Zwicker and Kobbelt, "High-quality surface splatting on
// today's GPUs": find the nearest disc, then sum the discs of its surface. The smoothed rims in
// front of that surface are summed apart, as a fringe, which makes outlines move without steps.

float depth_at(Disc disc, vec2 offset) {
    float nearness = dot(disc.nearness, vec3(offset, 1.0));
    return 1.0 / clamp(nearness, disc.nearness_range.x, disc.nearness_range.y) + disc.back_bias;
}

#ifdef VISIBILITY

void splat(Disc disc, uvec2 pixel) {
    vec2 offset = vec2(pixel) + 0.5 - disc.center;
    vec2 place = offset * ellipse_frame(disc.long_axis) / disc.half_axes;
    if (dot(place, place) > 1.0) return;
    // The lowest bit tells which side is seen, so that the far side of a thin part stays out.
    uint bits = floatBitsToUint(depth_at(disc, offset)) & ~1u | uint(disc.back_bias > 0.0);
    uint index = sample_index(pixel);
    if (bits < depths[index]) atomicMin(depths[index], bits);
}

#else

// The first-order estimate falls short past the tips of a sliver, where its box is right.
float distance_from_ellipse(Disc disc, vec2 place) {
    vec2 scaled = place / disc.half_axes;
    float radius = max(length(scaled), 1.0);
    float estimate = radius * (radius - 1.0) / max(length(scaled / disc.half_axes), 1e-9);
    return max(estimate, length(max(abs(place) - disc.half_axes, 0.0)));
}

void splat(Disc disc, uvec2 pixel) {
    vec2 offset = vec2(pixel) + 0.5 - disc.center, place = offset * ellipse_frame(disc.long_axis);
    float fade = 1.0 - distance_from_ellipse(disc, place) / RAMP;
    if (fade <= 0.0) return;
    uint index = sample_index(pixel), nearest = depths[index];
    float behind = (depth_at(disc, offset) - uintBitsToFloat(nearest)) / disc.tolerance;
    if (behind >= 1.0) return;

    bool is_back = disc.back_bias > 0.0;
    bool same_side = nearest != NO_DEPTH && is_back == ((nearest & 1u) != 0u);
    float apart = same_side ? smoothstep(0.5, 1.0, abs(behind)) : 1.0;
    float share = disc.presence * disc_kernel(place / (disc.half_axes + RAMP)) + RIM_WEIGHT * fade;
    if (apart < 1.0)
        add_surface(pixel, (1.0 - apart) * disc.coverage * disc.weight * share, disc.albedo, disc.normal);

    float ramp = behind < 0.0 ? apart * fade : 0.0;
    float coverage = ramp * disc.coverage * disc.weight;
    // A fringe has no depth order, but a back side is seldom the one in front.
    add_fringe(index, is_back ? BACK_FACE_WEIGHT * coverage : coverage, disc.lit, coverage,
               ramp * min(4.0 * disc.presence, 1.0));
}

#endif
