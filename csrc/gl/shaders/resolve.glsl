// Composites premultiplied colour over the background, and packs it as sRGB bytes with straight alpha.

layout(binding = 0) uniform sampler2D colors;
layout(std430, binding = 0) writeonly buffer PixelBuffer { uint pixels[]; };
layout(location = 1) uniform uint width; // in pixels
layout(location = 2) uniform uvec4 background_bytes;

#ifdef DISCS

// Discs come in linear light, with 2 x 2 samples for a pixel, and one more row above the first.
#define FROM_SRGB linear_from_srgb
#define TO_SRGB srgb_from_linear
#define TAP(x, y) textureLod(colors, (center + vec2(x, y)) / vec2(textureSize(colors, 0)), 0.0)

// Four bilinear taps weigh 4 x 4 samples by 1, 3, 3, 1 each way.
vec4 color_at(uvec2 pixel) {
    vec2 center = 2.0 * vec2(pixel) + vec2(1.0, 2.0);
    return 0.25 * (TAP(-0.75, -0.75) + TAP(0.75, -0.75) + TAP(-0.75, 0.75) + TAP(0.75, 0.75));
}

#else

// Gaussians are blended as sRGB, as they were trained.
#define FROM_SRGB
#define TO_SRGB
#define color_at(pixel) texelFetch(colors, ivec2(pixel), 0)

#endif

void main() {
    if (IS_IDLE) return;
    vec4 sum = color_at(uvec2(ITEM % width, ITEM / width)), background = vec4(background_bytes) / 255.0;
    sum += (1.0 - sum.a) * background.a * vec4(FROM_SRGB(background.rgb), 1.0);
    pixels[SLOT] = packUnorm4x8(sum.a > 0.5 / 255.0 ? vec4(TO_SRGB(sum.rgb / sum.a), sum.a) : background);
}
