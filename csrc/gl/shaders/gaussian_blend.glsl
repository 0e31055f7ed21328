// Rasterises the sorted footprints as quads, for alpha blending from front to back.

#ifdef VERTEX

layout(binding = 0) uniform usamplerBuffer pairs;
layout(binding = 1) uniform usamplerBuffer footprints;
layout(location = 0) uniform vec4 band; // its middle, from the picture's, and half its size

out vec2 offset; // in sigmas
flat out vec4 color;

void main() {
    int index = int(texelFetch(pairs, 2 * (gl_VertexID >> 2) + 1).x);
    vec4 place_and_axis = uintBitsToFloat(texelFetch(footprints, 2 * index));
    uvec4 rest = texelFetch(footprints, 2 * index + 1);
    color = vec4(unpackHalf2x16(rest.z), unpackHalf2x16(rest.w).x, unpackUnorm2x16(rest.w).y);
    vec4 corner = footprint_corner(place_and_axis.xy - band.xy, place_and_axis.zw, uintBitsToFloat(rest.xy), color.a,
                                   vec2(gl_VertexID & 1, gl_VertexID >> 1 & 1) * 2.0 - 1.0, band.zw);
    offset = corner.zw;
    gl_Position = vec4(corner.xy, 0.0, 1.0);
}

#else

in vec2 offset;
flat in vec4 color;
out vec4 light;

void main() {
    float alpha = gaussian_alpha(color.a, offset);
    if (alpha < FAINTEST) discard;
    light = vec4(color.rgb, 1.0) * alpha;
}

#endif
