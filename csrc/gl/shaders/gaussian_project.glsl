// Gives each Gaussian its footprint in the picture, its colour from the eye, and its depth to be
// sorted by (Zwicker et al., "EWA Splatting", 2002; Kerbl et al., "3D Gaussian Splatting", 2023).

layout(std430, binding = 0) readonly buffer GaussianBuffer { Gaussian gaussians[]; };
layout(std430, binding = 1) readonly buffer TurnBuffer { uvec4 turns[]; }; // ss_packed_look
layout(std430, binding = 2) writeonly buffer PairBuffer { uvec2 pairs[]; };
layout(std430, binding = 3) buffer CountBuffer { uint seen_count; };
layout(binding = 0) uniform samplerBuffer placements;
layout(binding = 1) uniform usamplerBuffer harmonics;
layout(binding = 0, rgba32ui) writeonly uniform uimageBuffer footprints;
layout(location = 1) uniform vec3 lens; // half the picture's size, and the focal length
layout(location = 2) uniform uint first_pair; // less the first item
layout(location = 3) uniform uint last_placement;
layout(location = 4) uniform int texel_count; // of a Gaussian's harmonics
layout(location = 5) uniform bool is_turned;

const float DILATION = 0.3, WIDEST_VIEW = 1.3;
const uint UNSEEN = 0xFFFFFFFFu;

vec3 turned(vec4 q, vec3 v) { // q is w, x, y, z
    return v + 2.0 * cross(q.yzw, cross(q.yzw, v) + q.x * v);
}

// Eight halves of one channel, times their basis functions.
float channel(int texel, vec4 low, vec4 high) {
    uvec4 words = texelFetch(harmonics, texel);
    return dot(vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)), low) +
           dot(vec4(unpackHalf2x16(words.z), unpackHalf2x16(words.w)), high);
}

vec3 color_along(vec3 ray, uint row) {
    int first = int(row) * texel_count;
    if (texel_count == 1) return 0.28209479 * uintBitsToFloat(texelFetch(harmonics, first).xyz) + 0.5;
    float x = ray.x, y = ray.y, z = ray.z, xx = x * x, yy = y * y, zz = z * z;
    vec4 a = vec4(0.28209479, -0.48860251 * y, 0.48860251 * z, -0.48860251 * x);
    vec4 b = vec4(1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (2.0 * zz - xx - yy),
                  -1.09254843 * x * z);
    vec3 color = vec3(channel(first, a, b), channel(first + 1, a, b), channel(first + 2, a, b));
    if (texel_count == 3) return color + 0.5;
    a = vec4(0.54627422 * (xx - yy), -0.59004359 * y * (3.0 * xx - yy), 2.89061144 * x * y * z,
             -0.45704580 * y * (4.0 * zz - xx - yy));
    b = vec4(0.37317633 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy),
             -0.45704580 * x * (4.0 * zz - xx - yy), 1.44530572 * z * (xx - yy),
             -0.59004359 * x * (xx - 3.0 * yy));
    return color + 0.5 +
           vec3(channel(first + 3, a, b), channel(first + 4, a, b), channel(first + 5, a, b));
}

vec3 color_of(int placement, vec3 center) {
    vec4 painted = texelFetch(placements, placement + 7);
    if (painted.a > 0.0) return painted.rgb;
    vec3 ray = normalize(center / center.z) * mat3(texelFetch(placements, placement + 4).xyz,
                                                   texelFetch(placements, placement + 5).xyz,
                                                   texelFetch(placements, placement + 6).xyz);
    if (!is_turned) return color_along(ray, ITEM);
    uvec4 turn = turns[SLOT];
    vec4 back = vec4(unpackSnorm2x16(turn.z), unpackSnorm2x16(turn.w)) * vec4(1, -1, -1, -1);
    return color_along(turned(back, ray) * uintBitsToFloat(turn.y), turn.x);
}

uint depth_key(int index) {
    Gaussian own = gaussians[SLOT];
    int placement = 8 * int(min(own.placement, last_placement));
    mat3x4 to_view = mat3x4(texelFetch(placements, placement), texelFetch(placements, placement + 1),
                            texelFetch(placements, placement + 2));
    precise vec3 offset = own.position - texelFetch(placements, placement + 3).xyz;
    vec3 center = vec4(offset, 1.0) * to_view;
    if (!(center.z > 0.0)) return UNSEEN;

    // Each of these has a component for each of the Gaussian's own axes.
    vec4 back = own.rotation * vec4(1, -1, -1, -1);
    vec3 scales = own.scales / center.z, deep = turned(back, to_view[2].xyz) * scales;
    vec2 slope = center.xy / center.z, widest = WIDEST_VIEW * lens.xy / lens.z;
    vec2 kept = clamp(slope, -widest, widest);
    vec3 across = lens.z * (turned(back, to_view[0].xyz) * scales - kept.x * deep);
    vec3 down = lens.z * (turned(back, to_view[1].xyz) * scales - kept.y * deep);

    // A Gaussian fades as the eye enters it, where it would fill the picture and then vanish.
    float opacity = own.opacity / max(length(deep), 1.0);
    float xx = dot(across, across), xy = dot(across, down), yy = dot(down, down);
    float lean = 0.5 * (xx - yy), spread = length(vec2(lean, xy)), major = 0.5 * (xx + yy) + spread;
    // The determinant as a cross product stays exact for needles and for discs seen edge-on.
    vec3 normal = cross(across, down) * inversesqrt(major + 1e-12);
    vec2 sigmas = sqrt(vec2(major, dot(normal, normal)) + DILATION);
    vec2 axis = lean > 0.0 ? vec2(lean + spread, xy) : vec2(xy, spread - lean);
    axis = spread > 1e-9 ? normalize(axis) : vec2(1, 0);
    vec2 place = lens.z * slope;
    vec2 reach = sqrt(2.0 * max(log(255.0 * opacity), 0.0) * (vec2(xx, yy) + DILATION));
    if (!(255.0 * opacity > 1.0 && all(lessThan(abs(place), lens.xy + reach)) && major < 1e30))
        return UNSEEN;

    vec3 color = clamp(color_of(placement, center), 0.0, 1e4);
    imageStore(footprints, 2 * index, floatBitsToUint(vec4(place, axis)));
    imageStore(footprints, 2 * index + 1,
               uvec4(floatBitsToUint(sigmas), packHalf2x16(color.rg),
                     packHalf2x16(vec2(color.b, 0.0)) | packUnorm2x16(vec2(0.0, opacity))));
    atomicAdd(seen_count, 1u);
    return floatBitsToUint(center.z);
}

void main() {
    if (IS_IDLE) return;
    uint index = first_pair + ITEM;
    pairs[index] = uvec2(depth_key(int(index)), index);
}
