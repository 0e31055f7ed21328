// SPDX-License-Identifier: GPL-3.0-or-later
// The two maps over the model's own colour. It is blended over what Blender drew, whose shading,
// wires and face mask stay visible.

vec4 nearest(sampler2D map, bool is_data) {
    ivec2 size = textureSize(map, 0);
    vec4 texel = texelFetch(map, min(ivec2(fract(map_uv) * vec2(size)), size - 1), 0);
    return is_data ? vec4(pow(texel.rgb, vec3(2.2)), texel.a) : texel;
}

// As a bake reads it: off-white and clear are no paint.
bool is_paint(vec4 texel) {
    return texel.a >= 0.5 && min(texel.r, min(texel.g, texel.b)) < 0.868;
}

void main() {
    vec3 own = texture(base_color, texture_uv).rgb;
    float tone = sqrt(dot(own, vec3(0.3, 0.55, 0.15)));
    vec4 block = nearest(hardness, hardness_is_data), mark = nearest(softness, softness_is_data);
    // Soft surface is pale and nearly grey, so that no colour of the model passes for a block.
    vec3 shown = is_paint(block) ? block.rgb * (0.45 + 0.55 * tone)
                                 : mix(vec3(0.2 + 0.7 * tone), own, 0.3);
    float light = 0.25 + 0.75 * abs(dot(normalize(facing), light_direction));
    color = is_paint(mark) ? vec4(0.06 * mark.rgb, 1.0) : vec4(shown * light, opacity);
}
