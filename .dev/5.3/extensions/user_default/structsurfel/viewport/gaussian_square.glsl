// SPDX-License-Identifier: GPL-3.0-or-later
// One corner of one footprint's rectangle, which is cut to the view so that none is huge.

ivec2 texel(int index, ivec2 size) {
    return ivec2(index % size.x, index / size.x);
}

void main() {
    int wanted = SQUARES * gl_InstanceID + int(square.z);
    int number = int(texelFetch(order, texel(min(wanted, count - 1), textureSize(order, 0)), 0).r);
    ivec2 own = texel(number, textureSize(places, 0));
    vec4 place = texelFetch(places, own, 0), shape = texelFetch(shapes, own, 0);
    color = texelFetch(colors, own, 0);
    depth_and_selection = shape.zw;

    float reach = wanted < count ? sqrt(2.0 * log(max(255.0 * color.a, 1.0))) : 0.0;
    mat2 axes = mat2(place.zw, vec2(-place.w, place.z));
    vec2 center = place.xy * axes;
    vec2 room = vec2(dot(abs(place.zw), half_size), dot(abs(place.wz), half_size)) + 1.0;
    vec2 corner = clamp(center + square.xy * shape.xy * reach, -room, room);
    offset = (corner - center) / shape.xy;
    gl_Position = vec4(axes * corner / half_size, 0.0, 1.0);
}
