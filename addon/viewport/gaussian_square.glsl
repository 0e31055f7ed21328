// SPDX-License-Identifier: GPL-3.0-or-later
// The vertex shader that blends Gaussians: one corner of one sorted footprint's quad.

void main() {
    int wanted = SQUARES * gl_InstanceID + int(square.z), row = min(wanted, count - 1);
    ivec2 own = texel(int(FETCH(order, row).r), textureSize(places, 0).x);
    vec4 place = texelFetch(places, own, 0), shape = texelFetch(shapes, own, 0);
    color = texelFetch(colors, own, 0);
    selection = shape.w;
    vec4 corner =
        footprint_corner(place.xy, place.zw, shape.xy, wanted < count ? color.a : 0.0, square.xy, half_size);
    offset = corner.zw;
    depth = shape.z + dot(offset, texelFetch(slopes, own, 0).xy);
    gl_Position = vec4(corner.xy, 0.0, 1.0);
}
