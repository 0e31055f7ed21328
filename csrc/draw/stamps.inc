// Draws a packet of ellipses as splat_sample.glsl does. Each lane walks over the box of its own
// disc, and all boxes are taken to be as large as the largest, so no branch depends on a disc.

enum { RUN = 4 };     // samples of a row that are read at once
enum { OUTLINE = 6 }; // where a fringe's ink has how much the disc counts for the outline

// Compilers would take lanes out of a register one by one, which costs more than loading them.
#define FROM_MEMORY(array) __asm__("" : "+m"(array))

// A map of an ellipse to the unit disc: u = `u_down` dy, and v = `v_across` dx + `v_down` dy.
typedef struct {
    ss_floats u_down, v_across, v_down;
} frames;

typedef struct {
    ss_floats left, top, width, height; // of each box
    frames outer;                       // of the ellipse that is drawn, with its margin
    frames inner;                       // for FRINGE, of the disc's own
    unsigned drawn;                     // a bit for each lane whose box has samples
} boxes;

// What a disc adds to a sample, times its weight there.
typedef struct {
    ss_floats sums[SS_PACKET];
} inks;

// How far past its rim a pass draws a disc.
SS_LANE_FN float margin_of(pass stage, const easel *on) {
    return stage == VISIBILITY ? 0
           : stage == BLENDING ? on->all->kernel_margin
                               : on->all->fringe_margin;
}

// Of the ellipse whose half axes are longer by `margin`. Returns half the size of its box.
SS_LANE_FN lanes3 find_frame(const ellipses *discs, size_t lane, bool is_wider, float margin,
                             frames *out) {
    lanes xx = l_load(discs->xx + lane), xy = l_load(discs->xy + lane),
          yy = l_load(discs->yy + lane);
    lanes area = l_load(discs->area + lane);
    if (is_wider) {
        // The root of the conic's matrix M is (M + area I) / sum.
        const lanes sum = axis_sum(discs, lane), share = 2 * margin / sum;
        const lanes more = l_fma(share, area, l_all(margin * margin));
        xx = l_fma(xx, share, xx + more), xy = l_fma(xy, share, xy),
        yy = l_fma(yy, share, yy + more);
        area = l_fma(sum + margin, l_all(margin), area);
    }
    const lanes height = l_sqrt(yy), scale = 1.F / (height * area);
    l_store(out->u_down + lane, scale * area);
    l_store(out->v_across + lane, scale * yy);
    l_store(out->v_down + lane, -scale * xy);
    return (lanes3){l_sqrt(xx), height, area};
}

SS_LANE_FN void find_boxes(pass stage, const easel *on, const ellipses *discs, boxes *out) {
    // A sample's neighbours decide whether it is beside an edge, and it is a neighbour to a
    // pixel's.
    const float inset = SS_APRON - 3 + (float)stage;
    const lanes low = l_all(inset), high = l_all(SS_CANVAS - inset);
    out->drawn = 0;
    EACH_GROUP(lane) {
        const lanes3 half =
            find_frame(discs, lane, stage != VISIBILITY, margin_of(stage, on), &out->outer);
        if (stage == FRINGE) find_frame(discs, lane, false, 0, &out->inner);
        const lanes x = l_load(discs->x + lane) + 1.F, y = l_load(discs->y + lane) + 1.F;
        const lanes left = l_clamp(l_floor(x - half.x), low, high);
        const lanes top = l_clamp(l_floor(y - half.y), low, high);
        const lanes width = l_clamp(l_floor(x + half.x), low, high) - left;
        const lanes height = l_clamp(l_floor(y + half.y), low, high) - top;
        const lanes least = l_min(width, height), zero = l_all(0);
        l_store(out->left + lane, left);
        l_store(out->top + lane, top);
        l_store(out->width + lane, l_if_above(least, zero, width, zero));
        l_store(out->height + lane, l_if_above(least, zero, height, zero));
        out->drawn |= l_above(least, zero) << lane;
    }
}

static inline int largest_of(const ss_floats values) {
    float largest[4];
    for (int k = 0; k < 4; k++)
        largest[k] = glm_max(values[k], values[k + 4]);
    return (int)glm_max(glm_max(largest[0], largest[2]), glm_max(largest[1], largest[3]));
}

typedef struct {
    ss_floats dx, dy;           // from each disc's centre to its box's first sample
    uint32_t starts[SS_PACKET]; // that sample
    int width, height;
} stamps;

// A box that would leave the canvas starts sooner. A lane with no box gets no number as its place.
SS_LANE_FN void lay_out(const ellipses *discs, const boxes *bounds, stamps *out) {
    EACH_GROUP(lane) {
        const lanes left =
            l_min(l_load(bounds->left + lane), l_all((float)(SS_CANVAS - out->width)));
        const lanes top =
            l_min(l_load(bounds->top + lane), l_all((float)(SS_CANVAS - out->height)));
        w_store(out->starts + lane, w_truncated(l_fma(top, l_all(SS_STRIDE), left)));
        l_store(out->dx + lane, l_if_above(l_load(bounds->width + lane), l_all(0),
                                           left - l_load(discs->x + lane), l_all(NAN)));
        l_store(out->dy + lane, top - l_load(discs->y + lane));
    }
}

// A run of samples in each lane's box.
typedef struct {
    const ellipses *discs;
    const boxes *bounds;
    const stamps *own;
    size_t offset; // from the box's first sample
    float x, y;    // the same
} runs;

// The square of the `k`th sample's distance from the centre, with the frame's rim at 1.
SS_LANE_FN lanes square_at(runs at, const frames *frame, size_t lane, int k) {
    const lanes dx = l_load(at.own->dx + lane) + (at.x + (float)k),
                dy = l_load(at.own->dy + lane) + at.y;
    const lanes u = l_load(frame->u_down + lane) * dy;
    const lanes v = l_fma(l_load(frame->v_across + lane), dx, l_load(frame->v_down + lane) * dy);
    return l_fma(v, v, u * u);
}

SS_LANE_FN lanes nearness_at(runs at, size_t lane, int k) {
    const ellipses *discs = at.discs;
    const lanes dx = l_load(at.own->dx + lane) + (at.x + (float)k),
                dy = l_load(at.own->dy + lane) + at.y;
    const lanes row = l_fma(l_load(discs->slope_y + lane), dy, l_load(discs->nearness + lane));
    return l_clamp(l_fma(l_load(discs->slope_x + lane), dx, row), l_load(discs->least + lane),
                   l_load(discs->most + lane));
}

SS_LANE_FN lanes4 marked_at(const ss_disc_canvas *canvas, runs at, size_t lane) {
    return l4_gather(canvas->marked + at.offset, sizeof(float), at.own->starts + lane,
                     sizeof(uint32_t));
}

SS_LANE_FN lanes sample_of(lanes4 run, int k) {
    return k == 0 ? run.v.x : k == 1 ? run.v.y : k == 2 ? run.v.z : run.w;
}

SS_LANE_FN void add_ink(float *sums, float weight, const float *ink) {
    EACH_GROUP(lane)
    l_store(sums + lane, l_fma(l_all(weight), l_load(ink + lane), l_load(sums + lane)));
}

SS_LANE_FN void write_nearest(int run, ss_disc_canvas *canvas, runs at) {
    float found[RUN][SS_PACKET];
    EACH_GROUP(lane) {
        const words is_back = w_bits(l_load(at.discs->side + lane)) >> 31 & 1;
        SS_UNROLLED
        for (int k = 0; k < run; k++) {
            const lanes marked = l_of_bits((w_bits(nearness_at(at, lane, k)) & ~1) | is_back);
            l_store(found[k] + lane, l_if_above(l_all(1), square_at(at, &at.bounds->outer, lane, k),
                                                marked, l_all(0)));
        }
    }
    FROM_MEMORY(found);
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_PACKET; lane++) {
        float *samples = canvas->nearest + SS_STRIDE + at.offset + at.own->starts[lane];
        SS_UNROLLED
        for (int k = 0; k < run; k++) {
            const uint32_t own = ss_float_bits(found[k][lane]), other = ss_float_bits(samples[k]);
            samples[k] = ss_float_from_bits(own > other ? own : other);
        }
    }
}

// Returns a bit for each lane whose disc may have a fringe here.
SS_LANE_FN unsigned blend_surface(int run, ss_disc_canvas *canvas, runs at, const inks *ink) {
    ss_floats weights[RUN];
    unsigned fringed = 0;
    EACH_GROUP(lane) {
        const lanes4 marked = marked_at(canvas, at, lane);
        const lanes side = l_load(at.discs->side + lane),
                    sharpness = l_load(at.discs->sharpness + lane);
        lanes foremost = l_all(0);
        words marks = {0};
        SS_UNROLLED
        for (int k = 0; k < run; k++) {
            const lanes nearest = sample_of(marked, k), nearness = nearness_at(at, lane, k);
            // The other side of a part comes out as far apart.
            const lanes gap = l_abs(l_fma(nearest, side, -nearness));
            const lanes alike = l_saturate(l_fma(gap, -2.F * sharpness, l_all(2)));
            const lanes falloff = l_max(1.F - square_at(at, &at.bounds->outer, lane, k), l_all(0));
            l_store(weights[k] + lane, alike * falloff * l_sqrt(falloff));
            foremost = l_max(l_min(nearness - l_abs(nearest), falloff), foremost);
            marks |= w_bits(nearest);
        }
        fringed |= l_above(l_fma(foremost, sharpness, l_of_words(marks & 1)), l_all(0.5F)) << lane;
    }
    FROM_MEMORY(weights);
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_PACKET; lane++) {
        ss_floats *sums = canvas->surface + at.offset + at.own->starts[lane], own_ink;
        memcpy(own_ink, ink->sums[lane], sizeof own_ink);
        SS_UNROLLED
        for (int k = 0; k < run; k++)
            add_ink(sums[k], weights[k][lane], own_ink);
    }
    return fringed;
}

// The smoothed rims in front of the nearest surface, which make outlines move without steps. Along
// a ray from the centre, a rim fades from the disc's own ellipse to the outer one.
SS_LANE_FN void blend_fringe(int run, ss_disc_canvas *canvas, runs at, const inks *ink) {
    ss_floats ramp[RUN];
    unsigned shown = 0;
    EACH_GROUP(lane) {
        const lanes4 marked = marked_at(canvas, at, lane);
        const lanes side = l_load(at.discs->side + lane),
                    sharpness = l_load(at.discs->sharpness + lane);
        SS_UNROLLED
        for (int k = 0; k < run; k++) {
            const lanes nearest = sample_of(marked, k), nearness = nearness_at(at, lane, k);
            const lanes apart =
                l_fma(l_abs(l_fma(nearest, side, -nearness)), 2.F * sharpness, l_all(-1));
            l_store(ramp[k] + lane, l_min(apart, l_all(1)));
            shown |= (l_above(l_min(apart, nearness - l_abs(nearest)), l_all(0)) &
                      l_above(l_all(1), square_at(at, &at.bounds->outer, lane, k)))
                     << ((size_t)k * SS_PACKET + lane);
        }
    }
    if (!shown) return;
    EACH_GROUP(lane) {
        SS_UNROLLED
        for (int k = 0; k < run; k++) {
            const lanes outer = l_sqrt(square_at(at, &at.bounds->outer, lane, k));
            const lanes inner = l_max(l_sqrt(square_at(at, &at.bounds->inner, lane, k)), l_all(1));
            const lanes fade =
                l_clamp(inner * (1.F - outer) / (inner - outer), l_all(1e-6F), l_all(1));
            l_store(ramp[k] + lane, l_load(ramp[k] + lane) * fade);
        }
    }
    for (; shown; shown &= shown - 1) {
        const size_t k = (size_t)__builtin_ctz(shown) / SS_PACKET,
                     lane = (size_t)__builtin_ctz(shown) % SS_PACKET;
        const size_t sample = at.offset + at.own->starts[lane] + k;
        add_ink(canvas->fringe[sample], ramp[k][lane], ink->sums[lane]);
        const float outline = ramp[k][lane] * ink->sums[lane][OUTLINE];
        canvas->outline[sample] = glm_max(outline, canvas->outline[sample]);
    }
}

SS_LANE_FN unsigned sweep(pass stage, int run, ss_disc_canvas *canvas, runs at, const inks *ink) {
    unsigned fringed = 0;
    for (int y = 0; y < at.own->height; y++) {
        for (int x = 0; x < at.own->width; x += run) {
            at.offset = (size_t)y * SS_STRIDE + (size_t)x, at.x = (float)x, at.y = (float)y;
            if (stage == VISIBILITY) write_nearest(run, canvas, at);
            if (stage == BLENDING) fringed |= blend_surface(run, canvas, at, ink);
            if (stage == FRINGE) blend_fringe(run, canvas, at, ink);
        }
    }
    return fringed;
}

// Over boxes of this size, in runs that waste the fewest samples.
SS_LANE_FN unsigned stamp_boxes(pass stage, const easel *on, const ellipses *discs,
                                const boxes *bounds, const inks *ink, int width, int height) {
    static const uint8_t RUNS[] = {2, 2, 2, 3, 4, 3, 3, 4, 4, 3};
    const int run = width < (int)sizeof RUNS ? RUNS[width] : RUN;
    stamps own;
    own.width = run == RUN ? (width + RUN - 1) & -RUN : width + (width == 1 || width == 5);
    own.height = height;
    lay_out(discs, bounds, &own);
    const runs first = {.discs = discs, .bounds = bounds, .own = &own};
    return run == 2   ? sweep(stage, 2, on->canvas, first, ink)
           : run == 3 ? sweep(stage, 3, on->canvas, first, ink)
                      : sweep(stage, RUN, on->canvas, first, ink);
}

// Whether it is less work to give each disc all the lanes.
SS_LANE_FN bool is_uneven(const boxes *bounds, int width, int height) {
    enum { SMALL = 64, SETTING_UP = 24 };
    if (width * height <= SMALL) return false;
    float apart = 0;
    for (size_t lane = 0; lane < SS_PACKET; lane++)
        if (bounds->width[lane] > 0)
            apart += SETTING_UP + bounds->width[lane] * (bounds->height[lane] / SS_PACKET + 0.5F);
    return apart < (float)(width * height);
}

// Gives all lanes of the first `bytes` the values of one.
SS_LANE_FN void repeat_lane(const void *from, size_t bytes, size_t chosen, void *to) {
    for (size_t field = 0; field < bytes / sizeof(ss_floats); field++) {
        const lanes value = l_all(((const ss_floats *)from)[field][chosen]);
        EACH_GROUP(lane) l_store(((ss_floats *)to)[field] + lane, value);
    }
}

// Makes a packet of one disc, whose lanes each take a band of its box. Returns their height.
SS_KERNEL int spread(const ellipses *discs, const boxes *bounds, const inks *ink, size_t chosen,
                     ellipses *same, boxes *bands, inks *same_ink) {
    repeat_lane(discs, sizeof *discs, chosen, same);
    repeat_lane(bounds, offsetof(boxes, drawn), chosen, bands);
    const int height = ((int)bounds->height[chosen] + SS_PACKET - 1) / SS_PACKET;
    const float top = glm_min(bounds->top[chosen], (float)(SS_CANVAS - SS_PACKET * height));
    for (size_t lane = 0; lane < SS_PACKET; lane++) {
        bands->top[lane] = top + (float)height * RISING[lane];
        if (ink) memcpy(same_ink->sums[lane], ink->sums[chosen], sizeof(ss_floats));
    }
    return height;
}

// Returns whether a disc may have a fringe.
SS_LANE_FN bool stamp(pass stage, const easel *on, const ellipses *discs, const boxes *bounds,
                      const inks *ink) {
    int width = largest_of(bounds->width), height = largest_of(bounds->height);
    const bool is_apart = is_uneven(bounds, width, height);
    bool is_fringed = false;
    for (unsigned left = bounds->drawn; left; left = is_apart ? left & (left - 1) : 0) {
        ellipses same;
        boxes bands;
        inks same_ink;
        if (is_apart) {
            const size_t chosen = (size_t)__builtin_ctz(left);
            height = spread(discs, bounds, ink, chosen, &same, &bands, &same_ink);
            width = (int)bounds->width[chosen];
        }
        const unsigned fringed =
            stamp_boxes(stage, on, is_apart ? &same : discs, is_apart ? &bands : bounds,
                        is_apart ? &same_ink : ink, width, height);
        is_fringed |= (is_apart ? fringed : fringed & left) != 0;
    }
    return is_fringed;
}
