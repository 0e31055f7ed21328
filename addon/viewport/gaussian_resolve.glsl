// SPDX-License-Identifier: GPL-3.0-or-later
// Composites the blended Gaussians into Blender's linear picture, with the selection's outline.

float mean_depth() {
    vec2 sum = texelFetch(selected, ivec2(place * vec2(textureSize(sums, 0))), 0).ba;
    return sum.y > 0.0 ? sum.x / sum.y : 0.0;
}

vec4 resolved() {
    ivec2 here = ivec2(place * vec2(textureSize(sums, 0))), last = textureSize(sums, 0) - 1;
    vec4 sum = texelFetch(sums, here, 0);
    vec4 shade = vec4(linear_from_srgb(min(sum.rgb / max(sum.a, 1e-4), 1.0)), sum.a);

    // Red is how much of a pixel is selected, and green how much is active.
    if (texelFetch(selected, here, 0).r > 0.5) return shade;
    vec3 around = vec3(0.0);
    for (int i = 0; i < 9; i++) {
        ivec2 there = clamp(here + ivec2(i % 3, i / 3) - 1, ivec2(0), last);
        around = max(around, vec3(texelFetch(selected, there, 0).rg, texelFetch(sums, there, 0).a));
    }
    // As Blender's own, the outline is faint where something hides the model.
    float strength = around.b > 0.25 ? 1.0 : 0.35;
    return around.r > 0.5 ? vec4(around.g > 0.5 ? active_color : selected_color, strength) : shade;
}
