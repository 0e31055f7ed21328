// Draws the sorted footprints as rectangles, each behind those before it.

#ifdef VERTEX

layout(binding = 0) uniform usamplerBuffer pairs;
layout(binding = 1) uniform usamplerBuffer footprints;
layout(location = 0) uniform vec4 band; // its middle, from the picture's, and half its size
layout(location = 1) uniform int first;

out vec2 offset; // in sigmas
flat out vec4 color;

void main() {
    int index = int(texelFetch(pairs, 2 * (first + (gl_VertexID >> 2)) + 1).x);
    vec4 place_and_axis = uintBitsToFloat(texelFetch(footprints, 2 * index));
    uvec4 rest = texelFetch(footprints, 2 * index + 1);
    vec2 sigmas = uintBitsToFloat(rest.xy), axis = place_and_axis.zw;
    color = vec4(unpackHalf2x16(rest.z), unpackHalf2x16(rest.w).x, unpackUnorm2x16(rest.w).y);

    // Along the footprint's axes, the rectangle is cut to the band, so that none is huge.
    mat2 axes = mat2(axis, -axis.y, axis.x);
    vec2 center = (place_and_axis.xy - band.xy) * axes;
    vec2 room = vec2(dot(abs(axis), band.zw), dot(abs(axis), band.wz)) + 1.0;
    vec2 side = vec2(gl_VertexID & 1, gl_VertexID >> 1 & 1) * 2.0 - 1.0;
    vec2 corner = clamp(center + side * sigmas * sqrt(2.0 * max(log(255.0 * color.a), 0.0)), -room, room);
    offset = (corner - center) / sigmas;
    gl_Position = vec4(axes * corner / band.zw, 0.0, 1.0);
}

#else

in vec2 offset;
flat in vec4 color;
out vec4 light;

void main() {
    float alpha = min(color.a * exp(-0.5 * dot(offset, offset)), 0.99);
    if (alpha < 1.0 / 255.0) discard;
    light = vec4(color.rgb, 1.0) * alpha;
}

#endif
