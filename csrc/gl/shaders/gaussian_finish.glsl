// Lays the blended Gaussians over the background, and makes bytes with straight alpha.

layout(binding = 0) uniform sampler2D blended;
layout(std430, binding = 0) writeonly buffer PixelBuffer { uint pixels[]; };
layout(location = 1) uniform uint width;
layout(location = 2) uniform uvec4 background_bytes;

void main() {
    if (IS_IDLE) return;
    vec4 sum = texelFetch(blended, ivec2(ITEM % width, ITEM / width), 0);
    vec4 background = vec4(background_bytes) / 255.0;
    sum += (1.0 - sum.a) * background.a * vec4(background.rgb, 1.0);
    pixels[SLOT] = packUnorm4x8(sum.a > 0.5 / 255.0 ? vec4(sum.rgb / sum.a, sum.a) : background);
}
