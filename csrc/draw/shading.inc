// Lights a canvas's samples as splat_shade.glsl does, and filters them to pixels.

enum { BLOCKS = SS_CANVAS / SS_PACKET };

// Returns one lane's worth of sums, and clears them.
SS_LANE_FN void take_sums(ss_floats *sums, lanes4 *low, lanes4 *high) {
    *low = l4_load(sums[0], sizeof *sums);
    *high = l4_load(sums[0] + 4, sizeof *sums);
    memset(sums, 0, SS_LANES * sizeof *sums);
}

SS_LANE_FN lanes4 lit_surface(const easel *on, size_t sample, lanes x, float y) {
    lanes4 albedo, flattened;
    take_sums(on->canvas->surface + sample, &albedo, &flattened);
    const lanes least = l_all(1e-30F), share = 1.F / l_max(albedo.w, least);
    const lanes across = flattened.v.x * share, down = flattened.v.y * share;
    const lanes twice = 2.F / l_fma(across, across, l_fma(down, down, l_all(1)));
    const lanes3 normal = {across * twice, down * twice, 1.F - twice};
    const float slope = 1 / on->all->focal_length;
    const lanes3 to_eye = towards_eye((x - on->axis_x) * slope, l_all((y - on->axis_y) * slope));
    const lanes alpha = l_if_above(albedo.w, least, l_all(1), l_all(0));
    return (lanes4){l3_scale(shade(l3_scale(albedo.v, share), normal, to_eye), alpha), alpha};
}

SS_LANE_FN lanes mixed(lanes from, lanes to, lanes share) {
    return l_fma(to - from, share, from);
}

// Returns a bit for each block of 8 samples that shows anything.
SS_KERNEL unsigned shade_row(const easel *on, size_t y) {
    ss_disc_canvas *canvas = on->canvas;
    float(*lit)[SS_STRIDE] = canvas->lit[y % SS_LIT_ROWS];
    unsigned shown = 0;
    for (size_t x = 0; x < SS_CANVAS; x += SS_LANES) {
        const size_t sample = y * SS_STRIDE + x;
        const lanes zero = l_all(0), outline = l_load(canvas->outline + sample);
        lanes nearness = l_load(canvas->nearest + SS_STRIDE + sample);
        lanes4 light = {{zero, zero, zero}, zero};
        if (l_above(nearness, zero)) {
            light = lit_surface(on, sample, l_load(RISING) + (float)x, (float)y);
            shown |= 1U << x / SS_PACKET;
        }
        if (l_above(outline, zero)) {
            lanes4 color, more;
            take_sums(canvas->fringe + sample, &color, &more);
            l_store(canvas->outline + sample, zero);
            // Summed coverage is right for sparse specks, but makes a hard edge of discs that
            // overlap.
            const lanes cover = l_min(more.v.y, outline),
                        share = 1.F / l_max(color.w, l_all(1e-30F));
            light = (lanes4){{mixed(light.v.x, color.v.x * share, cover),
                              mixed(light.v.y, color.v.y * share, cover),
                              mixed(light.v.z, color.v.z * share, cover)},
                             mixed(light.w, l_all(1), cover)};
            nearness = mixed(nearness, more.v.x * share, cover);
            shown |= 1U << x / SS_PACKET;
        }
        l_store(lit[SS_RED] + x, light.v.x);
        l_store(lit[SS_GREEN] + x, light.v.y);
        l_store(lit[SS_BLUE] + x, light.v.z);
        l_store(lit[SS_ALPHA] + x, light.w);
        l_store(lit[SS_NEARNESS] + x, nearness);
    }
    return shown;
}

SS_LANE_FN lanes lit_at(const easel *on, size_t plane, size_t x, size_t y) {
    return l_load(on->canvas->lit[y % SS_LIT_ROWS][plane] + x);
}

// With 2 x 2 samples for a pixel, it weighs 4 x 4 by 1, 3, 3, 1 each way.
SS_LANE_FN lanes tent(const easel *on, size_t plane, size_t x, size_t y) {
    lanes columns[4];
    SS_UNROLLED
    for (size_t k = 0; k < 4; k++)
        columns[k] =
            l_fma(l_all(3), lit_at(on, plane, x + k - 1, y) + lit_at(on, plane, x + k - 1, y + 1),
                  lit_at(on, plane, x + k - 1, y - 1) + lit_at(on, plane, x + k - 1, y + 2));
    return l_fma(l_all(3), columns[1] + columns[2], columns[0] + columns[3]) * (1.F / 64);
}

// With one sample, a fringe is over twice as wide, so outlines would lie a third of a pixel further
// out than with the tent. To take that back, a pixel takes more from a neighbour that lies behind
// it, and nothing from one in front. Either way it blurs as much as the tent does.
static const float FROM_BESIDE = 0.15F, FROM_BEHIND = 0.47F;
// A neighbour lies fully behind from a step in depth of these pixels and this share of the largest.
static const float STEP_PIXELS = 6, STEP_SHARE = 0.5F;

// The weights of a pixel, and of its neighbours to the left, right, top and bottom.
SS_LANE_FN void weigh_cross(const easel *on, size_t x, size_t y, lanes weights[5]) {
    const lanes own = lit_at(on, SS_NEARNESS, x, y);
    const lanes others[4] = {lit_at(on, SS_NEARNESS, x - 1, y), lit_at(on, SS_NEARNESS, x + 1, y),
                             lit_at(on, SS_NEARNESS, x, y - 1), lit_at(on, SS_NEARNESS, x, y + 1)};
    // A step counts beside the largest, so that no weight jumps as two neighbours change places.
    const lanes largest = l_max(l_max(l_abs(own - others[0]), l_abs(own - others[1])),
                                l_max(l_abs(own - others[2]), l_abs(own - others[3])));
    const lanes scale = 1.F / l_fma(own, l_all(STEP_PIXELS / on->all->focal_length),
                                    l_fma(largest, l_all(STEP_SHARE), l_all(1e-30F)));
    lanes sum = l_all(1);
    SS_UNROLLED
    for (int k = 0; k < 4; k++) {
        const lanes step = l_clamp((own - others[k]) * scale, l_all(-1), l_all(1));
        const lanes gain =
            l_if_above(step, l_all(0), l_all(FROM_BEHIND - FROM_BESIDE), l_all(-FROM_BESIDE));
        sum += weights[k + 1] = l_fma(step * step, gain, l_all(FROM_BESIDE));
    }
    weights[0] = 1.F / sum;
}

SS_LANE_FN lanes cross(const easel *on, size_t plane, size_t x, size_t y, const lanes weights[5]) {
    lanes sum = l_fma(weights[1], lit_at(on, plane, x - 1, y), lit_at(on, plane, x, y));
    sum = l_fma(weights[2], lit_at(on, plane, x + 1, y), sum);
    sum = l_fma(weights[3], lit_at(on, plane, x, y - 1), sum);
    return l_fma(weights[4], lit_at(on, plane, x, y + 1), sum) * weights[0];
}

// Makes a pixel of each sample of the row `y`, or of each with the three after and below it.
SS_LANE_FN void filter_row(int samples, const easel *on, size_t y, unsigned shown, uint32_t *pixels,
                           float *nearness) {
    const uint8_t *bytes = on->all->picture->background;
    const float *linear = on->all->linear, alpha = (float)bytes[3] / 255;
    const lanes4 background = l4_all((float[]){linear[bytes[0]] * alpha, linear[bytes[1]] * alpha,
                                               linear[bytes[2]] * alpha, alpha});
    for (size_t at = 0; at < SS_TILE; at += SS_LANES) {
        if (!(shown >> at / SS_PACKET & 3)) {
            w_store(pixels + at, (words){0} + (int32_t)word_of(bytes));
            l_store(nearness + at, l_all(0));
            continue;
        }
        const size_t x = at + SS_APRON;
        lanes weights[5], sums[SS_LIT_PLANES];
        if (samples == 1) weigh_cross(on, x, y, weights);
        SS_UNROLLED
        for (size_t plane = 0; plane < SS_LIT_PLANES; plane++)
            if (plane != SS_NEARNESS || on->all->image.nearness)
                sums[plane] =
                    samples == 1 ? cross(on, plane, x, y, weights) : tent(on, plane, x, y);
        const lanes4 sum = {{sums[SS_RED], sums[SS_GREEN], sums[SS_BLUE]}, sums[SS_ALPHA]};
        w_store(pixels + at, packed_pixels(sum, background, word_of(bytes), true));
        if (on->all->image.nearness)
            l_store(nearness + at, sums[SS_NEARNESS] / l_max(sum.w, l_all(1e-9F)));
    }
}

SS_LANE_FN void write_row(int samples, const easel *on, size_t y, unsigned shown, window part) {
    const ss_splatting *all = on->all;
    uint32_t pixels[SS_TILE];
    float nearness[SS_TILE];
    filter_row(samples, on, y, shown, pixels, nearness);
    const size_t row = part.top + (y - SS_APRON) / (size_t)samples;
    const size_t first = row * (size_t)all->picture->width + part.left;
    for (size_t x = 0; x < part.width && samples > 1; x++)
        pixels[x] = pixels[2 * x];
    memcpy(all->image.rgba + 4 * first, pixels, 4 * part.width);
    for (size_t x = 0; x < part.width && all->image.nearness; x++)
        all->image.nearness[first + x] =
            (float)(nearness[x * (size_t)samples] * all->pieces.scene->scale);
}

SS_KERNEL void shade_tile(const easel *on, window part) {
    const size_t samples = (size_t)on->all->samples;
    unsigned shown[SS_LIT_ROWS] = {0};
    for (size_t y = SS_APRON - 1; y <= SS_APRON + SS_TILE; y++) {
        shown[y % SS_LIT_ROWS] = shade_row(on, y);
        // The row of samples that is now whole, with all that its filter takes.
        const size_t whole = y - samples;
        if (whole < SS_APRON || whole % samples || whole - SS_APRON >= part.height * samples)
            continue;
        const unsigned any = shown[0] | shown[1] | shown[2] | shown[3];
        samples == 1 ? write_row(1, on, whole, any, part) : write_row(2, on, whole, any, part);
    }
}
