// SPDX-License-Identifier: GPL-3.0-or-later
// Normalises one pixel of the blended discs, anti-aliases their edge, and adds the selection's outline.

struct Pixel {
    vec4 shade;
    float depth;
};

Pixel resolved(ivec2 here) {
    ivec2 last = textureSize(sums, 0) - 1;
    vec4 own = texelFetch(sums, here, 0), around = vec4(0.0);
    float coverage = 0.0, depth = 1.0, selection = 0.0;
    for (int i = 0; i < 9; i++) {
        ivec2 stride = ivec2(i % 3, i / 3) - 1, there = clamp(here + stride, ivec2(0), last);
        vec4 sum = texelFetch(sums, there, 0);
        if (sum.a == 0.0) continue;
        vec2 nearest = texelFetch(depths, there, 0).rg;
        around += sum;
        coverage += float((2 - abs(stride.x)) * (2 - abs(stride.y))) / 16.0;
        depth = min(depth, nearest.r);
        selection = max(selection, nearest.g);
    }
    Pixel pixel;
    if (own.a > 0.0) {
        pixel.shade = vec4(own.rgb / own.a, min(1.2 * coverage, 1.0));
        pixel.depth = texelFetch(depths, here, 0).r;
    } else {
        pixel.shade = vec4(around.rgb / max(around.a, 1e-30), 0.6 * coverage);
        if (selection > 0.0) pixel.shade = vec4(selection > 1.5 ? active_color : selected_color, 1.0);
        pixel.depth = depth;
    }
    return pixel;
}
