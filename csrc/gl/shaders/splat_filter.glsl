// Makes a pixel of 4 x 4 samples, weighted 1, 3, 3, 1 each way, as sRGB with straight alpha.

layout(location = 0) uniform vec2 canvas_size;
layout(location = 1) uniform vec4 background;

layout(binding = 4) uniform sampler2D lights;

out vec4 pixel;

vec4 blend_at(float x, float y) {
    // The canvas has one more row of samples above the first pixel.
    return textureLod(lights, (2.0 * gl_FragCoord.xy + vec2(x, y + 1.0)) / canvas_size, 0.0);
}

void main() {
    vec4 light = 0.25 * (blend_at(-0.75, -0.75) + blend_at(0.75, -0.75) + blend_at(-0.75, 0.75) +
                         blend_at(0.75, 0.75));
    light += (1.0 - light.a) * background.a * vec4(to_linear(background.rgb), 1.0);
    pixel = light.a > 0.5 / 255.0 ? vec4(to_srgb(light.rgb / light.a), light.a) : background;
}
