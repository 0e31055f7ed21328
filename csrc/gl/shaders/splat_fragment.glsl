// The two passes of Botsch, Hornung, Zwicker and Kobbelt, "High-quality surface splatting on
// today's GPUs": find the nearest disc, then sum the discs of its surface. The smoothed rims in
// front of that surface are summed apart, as a fringe, which makes outlines move without steps.

flat in Disc disc;

vec2 place_in_ellipse() {
    vec2 offset = gl_FragCoord.xy - disc.center;
    return vec2(dot(offset, disc.long_axis), dot(offset, vec2(-1.0, 1.0) * disc.long_axis.yx));
}

float depth_here() {
    float nearness = dot(disc.nearness, vec3(gl_FragCoord.xy - disc.center, 1.0));
    return 1.0 / clamp(nearness, disc.nearness_range.x, disc.nearness_range.y) + disc.back_bias;
}

#ifdef VISIBILITY

void main() {
    vec2 place = place_in_ellipse() / disc.half_axes;
    if (dot(place, place) > 1.0) discard;
    // The lowest bit tells which side is seen, so that the far side of a thin part stays out.
    uint bits = floatBitsToUint(min(depth_here(), 0.99));
    gl_FragDepth = uintBitsToFloat((bits & ~1u) | uint(disc.back_bias > 0.0));
}

#else

layout(binding = 0) uniform sampler2D nearest_depths;

// All are summed, except that `outline` keeps its largest value.
layout(location = 0) out vec4 albedo_and_weight;
layout(location = 1) out vec4 normal_coverage_outline;
layout(location = 2) out vec4 fringe_and_weight;

// The first-order estimate falls short past the tips of a sliver, where its box is right.
float distance_from_ellipse(vec2 place) {
    vec2 scaled = place / disc.half_axes;
    float radius = max(length(scaled), 1.0);
    float estimate = radius * (radius - 1.0) / max(length(scaled / disc.half_axes), 1e-9);
    return max(estimate, length(max(abs(place) - disc.half_axes, 0.0)));
}

void main() {
    vec2 place = place_in_ellipse();
    float fade = 1.0 - distance_from_ellipse(place) / RAMP;
    float nearest = texelFetch(nearest_depths, ivec2(gl_FragCoord.xy), 0).r;
    float behind = (depth_here() - nearest) / disc.tolerance;
    if (fade <= 0.0 || behind >= 1.0) discard;

    bool is_back = disc.back_bias > 0.0;
    bool same_side = nearest < 1.0 && is_back == ((floatBitsToUint(nearest) & 1u) != 0u);
    float apart = same_side ? smoothstep(0.5, 1.0, abs(behind)) : 1.0;
    // The power 1.5 blends discs a radius apart almost linearly, so gradients show no terraces.
    vec2 scaled = place / (disc.half_axes + RAMP);
    float kernel = max(1.0 - dot(scaled, scaled), 0.0);
    float weight = (1.0 - apart) * disc.coverage * disc.presence * kernel * sqrt(kernel);

    float ramp = behind < 0.0 ? apart * fade : 0.0;
    float coverage = ramp * disc.coverage, outline = ramp * min(4.0 * disc.presence, 1.0);
    // A fringe has no depth order, but a back side is seldom the one in front.
    float fringe_weight = is_back ? coverage / 64.0 : coverage;

    albedo_and_weight = vec4(disc.albedo, 1.0) * weight;
    normal_coverage_outline = vec4(disc.normal * weight, coverage, outline);
    fringe_and_weight = vec4(disc.lit, 1.0) * fringe_weight;
}

#endif
