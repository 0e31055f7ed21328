// Projects and culls each Gaussian, evaluates its spherical harmonics, and writes its depth as a sort key.

layout(std430, binding = 0) readonly buffer GaussianBuffer { Gaussian gaussians[]; };
layout(std430, binding = 1) readonly buffer TurnBuffer { uvec4 turns[]; }; // ss_packed_look
layout(std430, binding = 2) writeonly buffer PairBuffer { uvec2 pairs[]; };
layout(binding = 0) uniform samplerBuffer placements;
layout(binding = 1) uniform usamplerBuffer harmonics;
layout(binding = 0, rgba32ui) writeonly uniform uimageBuffer footprints;
layout(location = 1) uniform vec3 lens; // half the picture's size, and the focal length
layout(location = 2) uniform uint first_pair; // less the first item
layout(location = 3) uniform uint last_placement;
layout(location = 4) uniform int texel_count; // of a Gaussian's harmonics
layout(location = 5) uniform bool is_turned;
layout(location = 6) uniform bool is_antialiased;

// Eight half floats of one channel, times their basis functions.
float channel(int texel, vec4 low, vec4 high) {
    uvec4 words = texelFetch(harmonics, texel);
    return dot(vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)), low) +
           dot(vec4(unpackHalf2x16(words.z), unpackHalf2x16(words.w)), high);
}

vec3 eight_terms(int first, vec4 low, vec4 high) {
    return vec3(channel(first, low, high), channel(first + 1, low, high), channel(first + 2, low, high));
}

vec3 harmonic_sum(vec3 ray, uint row) {
    int first = int(row) * texel_count;
    if (texel_count == 1) return CONSTANT_HARMONIC * uintBitsToFloat(texelFetch(harmonics, first).xyz);
    mat4 basis = harmonic_basis(ray);
    vec3 sum = eight_terms(first, basis[0], basis[1]);
    return texel_count == 3 ? sum : sum + eight_terms(first + 3, basis[2], basis[3]);
}

vec3 color_of(int placement, vec3 center) {
    vec4 painted = texelFetch(placements, placement + 7);
    if (painted.a > 0.0) return painted.rgb;
    vec3 ray = normalize(center / center.z) * mat3(texelFetch(placements, placement + 4).xyz,
                                                   texelFetch(placements, placement + 5).xyz,
                                                   texelFetch(placements, placement + 6).xyz);
    if (!is_turned) return harmonic_color(harmonic_sum(ray, ITEM));
    uvec4 turn = turns[SLOT];
    vec4 back = conjugate(vec4(unpackSnorm2x16(turn.z), unpackSnorm2x16(turn.w)).yzwx);
    return harmonic_color(harmonic_sum(rotated(back, ray) * uintBitsToFloat(turn.y), turn.x));
}

uint depth_key(int index) {
    Gaussian own = gaussians[SLOT];
    int placement = 8 * int(min(own.placement, last_placement));
    mat3x4 to_view = mat3x4(texelFetch(placements, placement), texelFetch(placements, placement + 1),
                            texelFetch(placements, placement + 2));
    precise vec3 offset = own.position - texelFetch(placements, placement + 3).xyz;
    vec3 center = vec4(offset, 1.0) * to_view;
    if (!(center.z > 0.0)) return UNSEEN;

    Footprint seen = project_gaussian(center, mat3(to_view), own.rotation.yzwx, own.scales, own.opacity,
                                      is_antialiased, lens.zz, lens.xy);
    vec2 extent = gaussian_reach(seen.opacity) * ellipse_extent(seen.axis, seen.sigmas);
    if (!(seen.opacity > FAINTEST && all(lessThan(abs(seen.center), lens.xy + extent)))) return UNSEEN;

    vec3 color = color_of(placement, center);
    imageStore(footprints, 2 * index, floatBitsToUint(vec4(seen.center, seen.axis)));
    imageStore(footprints, 2 * index + 1,
               uvec4(floatBitsToUint(seen.sigmas), packHalf2x16(color.rg),
                     packHalf2x16(vec2(color.b, 0.0)) | packUnorm2x16(vec2(0.0, seen.opacity))));
    return floatBitsToUint(center.z);
}

void main() {
    if (IS_IDLE) return;
    uint index = first_pair + ITEM;
    pairs[index] = uvec2(depth_key(int(index)), index);
}
