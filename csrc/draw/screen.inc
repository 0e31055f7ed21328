// What discs and Gaussians share on the screen, as in srgb.glsl and resolve.glsl.

// The curve is a polynomial in the root, within a fifth of a level.
SS_LANE_FN lanes srgb_from_linear(lanes value) {
    const lanes root = l_sqrt(l_saturate(value));
    lanes curve = l_fma(root, l_all(-0.3094183F), l_all(0.8423889F));
    curve = l_fma(root, curve, l_all(-0.9445217F));
    curve = l_fma(root, curve, l_all(1.4477959F));
    curve = l_fma(root, curve, l_all(-0.036996F));
    return l_if_above(value, l_all(0.0031308F), curve, 12.92F * value);
}

SS_LANE_FN words level_of(lanes value) {
    return w_truncated(l_fma(l_saturate(value), l_all(255), l_all(0.5F)));
}

// Lays premultiplied colour over that of the background, and packs it with straight alpha. Where
// nothing shows, the result is `empty`.
SS_LANE_FN words packed_pixels(lanes4 sum, lanes4 background, uint32_t empty, bool is_linear) {
    sum = l4_madd(sum, background, 1.F - sum.w);
    lanes3 color = l3_scale(sum.v, 1.F / sum.w);
    if (is_linear)
        color = (lanes3){srgb_from_linear(color.x), srgb_from_linear(color.y),
                         srgb_from_linear(color.z)};
    // A product leaves the sign bit alone, which a shift may not.
    const words alpha = ((level_of(sum.w) ^ 128) - 128) * (1 << 24);
    const words packed =
        level_of(color.x) | level_of(color.y) << 8 | level_of(color.z) << 16 | alpha;
    return w_bits(l_if_above(sum.w, l_all(0.5F / 255), l_of_bits(packed),
                             l_of_bits((words){0} + (int32_t)empty)));
}

static inline uint32_t word_of(const uint8_t rgba[4]) {
    uint32_t word;
    memcpy(&word, rgba, sizeof word);
    return word;
}

// The pixels of a picture that a tile of this size covers.
typedef struct {
    size_t left, top, width, height;
} window;

static inline window window_of(const ss_picture *picture, const ss_screen_tile *tile, size_t width,
                               size_t height) {
    const size_t left = tile->column * width, top = tile->row * height;
    return (window){left, top, ss_least(width, (size_t)picture->width - left),
                    ss_least(height, (size_t)picture->height - top)};
}

SS_KERNEL void fill_with_background(const ss_picture *picture, window own, uint8_t *rgba) {
    const uint32_t word = word_of(picture->background);
    for (size_t y = own.top; y < own.top + own.height; y++) {
        uint8_t *row = rgba + 4 * (y * (size_t)picture->width + own.left);
        for (size_t x = 0; x < own.width; x++)
            memcpy(row + 4 * x, &word, sizeof word);
    }
}
