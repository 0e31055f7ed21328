// Splats a tile: finds the nearest discs from near to far, blends those of that surface, and
// shades.

enum { DEPTH_BUCKETS = 64 };
// A sample is beside an edge where the depth bends away by this many pixels.
static const float EDGE_PIXELS = 1.5F;

SS_KERNEL bool is_hidden(const easel *on, const ss_sight *sight) {
    const int left = sight->left - on->left, right = sight->right - on->left;
    const int top = sight->top - on->top, bottom = sight->bottom - on->top;
    const int first = left > 1 ? left : 1, end = right < SS_CANVAS - 1 ? right : SS_CANVAS - 1;
    const lanes hiding = l_all(sight->hiding_nearness);
    for (int y = top > 1 ? top : 1; y < bottom && y < SS_CANVAS - 1; y++) {
        const float *row = on->canvas->nearest + (size_t)(y + 1) * SS_STRIDE;
        unsigned shows = 0;
        for (int x = first; x < end; x += SS_LANES) {
            const unsigned within = end - x < SS_LANES ? (1U << (end - x)) - 1 : SS_ALL_LANES;
            shows |= l_above(hiding, l_load(row + x)) & within;
        }
        if (shows) return false;
    }
    return true;
}

// Roughly, by a counting sort, so that rows which follow each other in memory often still do.
SS_KERNEL void order_by_depth(const ss_sight *sights, const ss_screen_tile *tile) {
    uint32_t least = UINT32_MAX, most = 0, starts[DEPTH_BUCKETS + 1] = {0};
    for (size_t i = 0; i < tile->count; i++) {
        const uint32_t key = ss_float_bits(sights[tile->items[i]].hiding_nearness);
        least = key < least ? key : least, most = key > most ? key : most;
    }
    int shift = 0;
    while ((most - least) >> shift >= DEPTH_BUCKETS)
        shift++;
    for (size_t i = 0; i < tile->count; i++)
        starts[((most - ss_float_bits(sights[tile->items[i]].hiding_nearness)) >> shift) + 1]++;
    ss_running_sum32(starts, DEPTH_BUCKETS);
    for (size_t i = 0; i < tile->count; i++) {
        const uint32_t item = tile->items[i];
        tile->spare[starts[(most - ss_float_bits(sights[item].hiding_nearness)) >> shift]++] = item;
    }
}

SS_KERNEL void find_nearest(const easel *on, const ss_piece *piece) {
    placed_discs placed[PACKETS];
    ellipses discs[PACKETS];
    boxes bounds[PACKETS];
    const size_t count = project_piece(VISIBILITY, on, piece, placed, discs);
    for (size_t i = 0; i < count; i++)
        find_boxes(VISIBILITY, on, &discs[i], &bounds[i]);
    for (size_t i = 0; i < count; i++)
        if (bounds[i].drawn) stamp(VISIBILITY, on, &discs[i], &bounds[i], NULL);
}

SS_KERNEL void mark_edges(const easel *on) {
    const float bent = 2 - EDGE_PIXELS / on->all->picture->focal_length;
    for (size_t y = 1; y < SS_CANVAS - 1; y++) {
        for (size_t sample = y * SS_STRIDE; sample < y * SS_STRIDE + SS_CANVAS;
             sample += SS_LANES) {
            const float *at = on->canvas->nearest + SS_STRIDE + sample;
            const float *above = at - SS_STRIDE, *below = at + SS_STRIDE;
            const lanes own = l_load(at);
            const lanes straight =
                l_min(l_load(at - 1) + l_load(at + 1), l_load(above) + l_load(below));
            const lanes slanted =
                l_min(l_load(above - 1) + l_load(below + 1), l_load(above + 1) + l_load(below - 1));
            const words is_edge = w_bits(l_min(straight, slanted) - bent * own) >> 31 & 1;
            const words sign = -(w_bits(own) & 1) & INT32_MIN;
            l_store(on->canvas->marked + sample, l_of_bits((w_bits(own) & ~1) | is_edge | sign));
        }
    }
}

// Of the packet that starts at `row`, in linear light, and with a weight of 1.
SS_LANE_FN void find_albedos(const easel *on, const ss_piece *piece, size_t row,
                             quad albedos[SS_PACKET]) {
    const bool is_colored = piece->placement->is_colored;
    const uint8_t *colors = is_colored ? piece->placement->color : piece->arrays->colors + 3 * row;
    const size_t last = is_colored ? 0 : piece->end - 1 - row;
    const float *linear = on->all->linear;
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_PACKET; lane++) {
        const uint8_t *color = colors + 3 * ss_least(lane, last);
        albedos[lane] = (quad){linear[color[0]], linear[color[1]], linear[color[2]], 1};
    }
}

SS_LANE_FN void set_ink(inks *ink, size_t lane, quad low, quad high) {
    const ss_floats sums = {low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
    memcpy(ink->sums[lane], sums, sizeof sums);
}

// On the side of the eye.
SS_LANE_FN lanes3 normal_of(const placed_discs *placed, const ellipses *discs, size_t lane) {
    return l3_scale(unpack3(placed->normal, lane), l_load(discs->side + lane));
}

// Normals are summed as two numbers, in stereographic projection.
SS_LANE_FN void mix_surface_inks(const easel *on, const ss_piece *piece, const placed_discs *placed,
                                 const ellipses *discs, inks *ink) {
    quad albedos[SS_PACKET];
    float more[SS_PACKET][4];
    EACH_GROUP(lane) {
        const lanes3 normal = normal_of(placed, discs, lane);
        const lanes weight = coverage_of(discs, lane, on->all->kernel_margin) *
                             l_load(discs->presence + lane) * l_load(placed->weight + lane);
        const lanes scale = 1.F / (1.F - normal.z), most = l_all(1e4F);
        l4_store(more[lane], (lanes4){{l_clamp(normal.x * scale, -most, most) * weight,
                                       l_clamp(normal.y * scale, -most, most) * weight, weight},
                                      weight});
    }
    find_albedos(on, piece, placed->row, albedos);
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_PACKET; lane++)
        set_ink(ink, lane, albedos[lane] * more[lane][3], q_load(more[lane]));
}

// With one sample for a pixel the filter takes from specks what it takes from outlines, so they
// count as if their fringe were this wide.
static const float SPECK_RAMP = 0.75F;

SS_LANE_FN void mix_fringe_inks(const easel *on, const ss_piece *piece, const placed_discs *placed,
                                const ellipses *discs, inks *ink) {
    quad albedos[SS_PACKET];
    float low[SS_PACKET][4], high[SS_PACKET][4];
    find_albedos(on, piece, placed->row, albedos);
    EACH_GROUP(lane) {
        const lanes3 to_eye = towards_eye(l_load(placed->x + lane), l_load(placed->y + lane));
        const lanes3 lit = shade(l4_of(albedos + lane).v, normal_of(placed, discs, lane), to_eye);
        const lanes coverage = coverage_of(discs, lane, on->all->samples == 1 ? SPECK_RAMP : 1) *
                               l_load(placed->weight + lane);
        // A fringe has no depth order, but a back side is seldom the one in front.
        const lanes weight = coverage * l_max(l_load(discs->side + lane), l_all(BACK_FACE_WEIGHT));
        const lanes outline = l_clamp(4.F * l_load(discs->presence + lane), l_all(1e-6F), l_all(1));
        l4_store(low[lane], (lanes4){l3_scale(lit, weight), weight});
        l4_store(high[lane],
                 (lanes4){{weight / l_load(placed->depth + lane), coverage, outline}, outline});
    }
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_PACKET; lane++)
        set_ink(ink, lane, q_load(low[lane]), q_load(high[lane]));
}

SS_KERNEL void blend_piece(const easel *on, const ss_piece *piece) {
    placed_discs placed[PACKETS];
    ellipses discs[PACKETS];
    boxes bounds[PACKETS];
    inks ink[PACKETS];
    const size_t count = project_piece(BLENDING, on, piece, placed, discs);
    for (size_t i = 0; i < count; i++)
        find_boxes(BLENDING, on, &discs[i], &bounds[i]);
    for (size_t i = 0; i < count; i++)
        mix_surface_inks(on, piece, &placed[i], &discs[i], &ink[i]);
    size_t fringed[PACKETS], fringes = 0;
    for (size_t i = 0; i < count; i++) {
        fringed[fringes] = i;
        fringes += bounds[i].drawn && stamp(BLENDING, on, &discs[i], &bounds[i], &ink[i]);
    }
    for (size_t k = 0; k < fringes; k++)
        find_boxes(FRINGE, on, &discs[fringed[k]], &bounds[k]);
    for (size_t k = 0; k < fringes; k++)
        mix_fringe_inks(on, piece, &placed[fringed[k]], &discs[fringed[k]], &ink[k]);
    for (size_t k = 0; k < fringes; k++)
        if (bounds[k].drawn) stamp(FRINGE, on, &discs[fringed[k]], &bounds[k], &ink[k]);
}

SS_LANE_FN void prefetch(const void *first, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const char *)first + offset);
}

// Keeps those of the items that are not hidden, and returns how many. Each is fetched from memory
// while the one before is drawn.
SS_LANE_FN size_t draw_pieces(pass stage, const easel *on, uint32_t *items, size_t count) {
    size_t kept = 0;
    ss_piece next = {0};
    for (size_t i = 0; i <= count; i++) {
        if (i < count && is_hidden(on, &on->all->sights[items[i]])) continue;
        const ss_piece piece = next;
        if (i < count) {
            next = ss_piece_at(&on->all->pieces, items[kept++] = items[i]);
            const size_t first = next.first, rows = next.end - first;
            prefetch(next.arrays->positions + first, rows * sizeof(vec3s));
            prefetch(next.arrays->normals + first, rows * sizeof(vec3s));
            prefetch(next.arrays->radii + first, rows * sizeof(float));
            if (stage == BLENDING) prefetch(next.arrays->colors + 3 * first, 3 * rows);
        }
        if (piece.span) (stage == VISIBILITY ? find_nearest : blend_piece)(on, &piece);
    }
    return kept;
}

SS_KERNEL void splat_tile(const ss_splatting *all, const ss_screen_tile *tile) {
    const size_t pixels = SS_TILE / (size_t)all->samples;
    const window part = window_of(all->picture, tile, pixels, pixels);
    if (!tile->count) {
        fill_with_background(all->picture, part, all->image.rgba);
        return;
    }
    const int left = (int)tile->column * SS_TILE - SS_APRON,
              top = (int)tile->row * SS_TILE - SS_APRON;
    const easel on = {all,
                      tile->canvas,
                      left,
                      top,
                      0.5F * (float)(all->picture->width * all->samples - 1) - (float)left,
                      0.5F * (float)(all->picture->height * all->samples - 1) - (float)top};
    memset(on.canvas->nearest, 0, sizeof on.canvas->nearest);
    order_by_depth(all->sights, tile);
    const size_t kept = draw_pieces(VISIBILITY, &on, tile->spare, tile->count);
    mark_edges(&on);
    draw_pieces(BLENDING, &on, tile->spare, kept);
    shade_tile(&on, part);
}
