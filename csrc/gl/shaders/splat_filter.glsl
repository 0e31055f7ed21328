// Makes a pixel of 4 x 4 samples, weighted 1, 3, 3, 1 each way, as sRGB with straight alpha.

layout(location = 1) uniform uvec2 canvas_size;
layout(location = 2) uniform uvec4 background_bytes;

layout(binding = 0) uniform sampler2D lights;
layout(std430, binding = 0) writeonly buffer PixelBuffer { uint pixels[]; };

vec4 blend_at(vec2 center, float x, float y) {
    return textureLod(lights, (center + vec2(x, y)) / vec2(canvas_size), 0.0);
}

void main() {
    if (IS_IDLE) return;
    uint width = canvas_size.x / 2u;
    // The canvas has one more row of samples above the first pixel.
    vec2 center = 2.0 * vec2(ITEM % width, ITEM / width) + vec2(1.0, 2.0);
    vec4 light = 0.25 * (blend_at(center, -0.75, -0.75) + blend_at(center, 0.75, -0.75) +
                         blend_at(center, -0.75, 0.75) + blend_at(center, 0.75, 0.75));
    vec4 background = vec4(background_bytes) / 255.0;
    light += (1.0 - light.a) * background.a * vec4(to_linear(background.rgb), 1.0);
    pixels[SLOT] =
        packUnorm4x8(light.a > 0.5 / 255.0 ? vec4(to_srgb(light.rgb / light.a), light.a) : background);
}
