// Blends a tile's footprints from front to back, as gaussian_blend.glsl does.

// What shows through less than this is left out. Cells are looked at after so many blocks.
static const float HIDDEN = 1.F / 1024;
enum { BLOCKS_BETWEEN_LOOKS = 2048, CELLS_ACROSS = SS_STRIP_WIDTH / SS_CELL, AHEAD = 8 };

static const ss_floats BLOCK_X = {0, 1, 2, 3, 0, 1, 2, 3}, BLOCK_Y = {0, 0, 0, 0, 1, 1, 1, 1};

// Where a pixel of the tile is.
static inline size_t lane_of(size_t x, size_t y) {
    return y % 2 * 4 + x % 4;
}

// exp(-square / 2), as a quartic to the fourth power, within 0.02 levels.
SS_LANE_FN lanes bell(lanes square) {
    square = l_min(square, l_all(12));
    lanes root = l_fma(square, l_fma(square, l_all(5.9368543e-06F), l_all(-0.00029813649F)),
                       l_all(0.0077456407F));
    root = l_fma(square, l_fma(square, root, l_all(-0.12495422F)), l_all(1));
    return root * root * (root * root);
}

// Columns and rows of blocks, up to, but not, `right` and `bottom`.
typedef struct {
    int left, right, top, bottom;
} block_range;

// Of the blocks, those in a row that the footprint reaches. `x` and `y` lead from it to the row.
SS_LANE_FN block_range narrowed(const ss_footprint *own, block_range row, float x, float y) {
    const float xx = own->u[0] * own->u[0] + own->v[0] * own->v[0], by_xx = 1 / xx;
    const float lean = -(own->u[0] * own->u[1] + own->v[0] * own->v[1]) * by_xx;
    const float area = own->u[0] * own->v[1] - own->u[1] * own->v[0];
    const float nearest = glm_max(fabsf(y + 0.5F) - 0.5F, 0) * area;
    const float half =
        sqrtf(glm_max(own->reach - nearest * nearest * by_xx, 0) * by_xx) + 0.5F * fabsf(lean);
    const float middle = lean * (y + 0.5F) - x, left = (float)row.left, right = (float)row.right;
    row.left = (int)glm_min(glm_max((middle - half + 1) / 4, left), right);
    row.right = (int)glm_max(glm_min((middle + half) / 4 + 1, right), left);
    return row;
}

SS_LANE_FN void blend_footprint(bool has_discs, ss_gaussian_canvas *canvas, const ss_footprint *own,
                                window part, block_range blocks) {
    enum { WORTH_NARROWING = 12 };
    const ss_footprint copy = *own;
    const float x = (float)part.left - copy.x, y = (float)part.top - copy.y;
    for (int row = blocks.top; row < blocks.bottom; row++) {
        const float down = y + (float)(2 * row);
        const block_range span = blocks.right - blocks.left < WORTH_NARROWING
                                     ? blocks
                                     : narrowed(&copy, blocks, x, down);
        EACH_GROUP(lane) {
            const lanes dx = l_load(BLOCK_X + lane) + (x + (float)(4 * span.left));
            const lanes dy = l_load(BLOCK_Y + lane) + down;
            lanes u = l_fma(dx, l_all(copy.u[0]), dy * copy.u[1]);
            lanes v = l_fma(dx, l_all(copy.v[0]), dy * copy.v[1]);
            for (int column = span.left; column < span.right; column++) {
                ss_block *block = &canvas->blocks[row][column];
                const lanes faint = bell(l_fma(u, u, v * v)) * copy.opacity;
                const lanes alpha =
                    l_if_above(faint, l_all(FAINTEST), l_min(faint, l_all(DENSEST)), l_all(0));
                const lanes clear = l_load(block->clear + lane);
                // The floor keeps it a normal float.
                const lanes left = l_max(l_fma(-alpha, clear, clear), l_all(1e-20F));
                lanes share = alpha * clear;
                l_store(block->clear + lane, left);
                if (has_discs) {
                    ss_barrier *discs = &canvas->barriers[row][column];
                    const lanes front = l_load(discs->nearness + lane),
                                own_front = l_all(copy.nearness);
                    share *= l_if_above(front, own_front, l_load(discs->passed + lane), l_all(1));
                    l_store(discs->shown + lane,
                            l_if_above(front, own_front, l_load(discs->shown + lane), left));
                }
                l_store(block->red + lane,
                        l_fma(share, l_all(copy.color[0]), l_load(block->red + lane)));
                l_store(block->green + lane,
                        l_fma(share, l_all(copy.color[1]), l_load(block->green + lane)));
                l_store(block->blue + lane,
                        l_fma(share, l_all(copy.color[2]), l_load(block->blue + lane)));
                u += 4 * copy.u[0], v += 4 * copy.v[0];
            }
        }
    }
}

// Returns those of the `open` cells through which anything still shows.
SS_KERNEL uint64_t still_open(const ss_gaussian_canvas *canvas, uint64_t open) {
    for (uint64_t left = open; left; left &= left - 1) {
        const int cell = __builtin_ctzll(left);
        lanes most = l_all(0);
        SS_UNROLLED
        for (int k = 0; k < 8; k++) {
            const ss_block *block =
                &canvas->blocks[cell / CELLS_ACROSS * 4 + k / 2][cell % CELLS_ACROSS * 2 + k % 2];
            EACH_GROUP(lane)
            most = l_max(l_load(block->clear + lane), most);
        }
        open ^= (uint64_t)!l_above(most, l_all(HIDDEN)) << cell;
    }
    return open;
}

static inline uint64_t cells_under(block_range blocks) {
    const uint64_t row = (1U << (blocks.right + 1) / 2) - (1U << blocks.left / 2);
    const uint64_t rows = (UINT64_MAX << CELLS_ACROSS * (blocks.top / 4)) &
                          (UINT64_MAX >> (64 - CELLS_ACROSS * ((blocks.bottom + 3) / 4)));
    return row * 0x0001000100010001 & rows;
}

// Cut to the box of `cells`, of which there is at least one.
static inline block_range within_cells(block_range blocks, uint64_t cells) {
    const unsigned columns = (cells | cells >> 16 | cells >> 32 | cells >> 48) & 0xFFFF;
    const int left = 2 * __builtin_ctz(columns), right = 2 * (32 - __builtin_clz(columns));
    const int top = __builtin_ctzll(cells) / CELLS_ACROSS * 4;
    const int bottom = 16 - __builtin_clzll(cells) / CELLS_ACROSS * 4;
    return (block_range){
        blocks.left > left ? blocks.left : left, blocks.right < right ? blocks.right : right,
        blocks.top > top ? blocks.top : top, blocks.bottom < bottom ? blocks.bottom : bottom};
}

static inline block_range blocks_under(const ss_footprint *own, window part) {
    const int left = own->left - (int)part.left, right = own->right - (int)part.left;
    const int top = own->top - (int)part.top, bottom = own->bottom - (int)part.top;
    return (block_range){
        (left > 0 ? left : 0) / 4, right < SS_STRIP_WIDTH ? (right + 3) / 4 : SS_BLOCKS_ACROSS,
        (top > 0 ? top : 0) / 2, bottom < SS_STRIP_HEIGHT ? (bottom + 1) / 2 : SS_BLOCKS_DOWN};
}

SS_LANE_FN void blend_all(bool has_discs, const ss_compositing *all, const ss_screen_tile *tile,
                          window part) {
    uint64_t open =
        cells_under((block_range){0, (int)(part.width + 3) / 4, 0, (int)(part.height + 1) / 2});
    for (size_t i = 0; i < tile->count; i++)
        tile->items[i] = all->pairs[tile->items[i]].number;
    int blended = 0;
    for (size_t i = 0; i < tile->count && open; i++) {
        const ss_footprint *later =
            &all->footprints[tile->items[ss_least(i + AHEAD, tile->count - 1)]];
        __builtin_prefetch(later);
        __builtin_prefetch(&later->bottom);
        const ss_footprint *own = &all->footprints[tile->items[i]];
        block_range blocks = blocks_under(own, part);
        const uint64_t cells = cells_under(blocks) & open;
        if (!cells) continue;
        blocks = within_cells(blocks, cells);
        blend_footprint(has_discs, tile->canvas, own, part, blocks);
        blended += (blocks.right - blocks.left) * (blocks.bottom - blocks.top);
        if (blended > BLOCKS_BETWEEN_LOOKS) open = still_open(tile->canvas, open), blended = 0;
    }
}

SS_KERNEL void raise_barriers(const ss_compositing *all, ss_gaussian_canvas *canvas, window part) {
    memset(canvas->barriers, 0, sizeof canvas->barriers);
    for (size_t y = 0; y < part.height; y++) {
        for (size_t x = 0; x < part.width; x++) {
            const size_t pixel = (part.top + y) * (size_t)all->picture->width + part.left + x;
            ss_barrier *discs = &canvas->barriers[y / 2][x / 4];
            discs->nearness[lane_of(x, y)] = all->image.nearness[pixel];
            discs->passed[lane_of(x, y)] = (float)(255 - all->image.rgba[4 * pixel + 3]) / 255;
            discs->shown[lane_of(x, y)] = 1;
        }
    }
}

SS_KERNEL void add_discs(const ss_compositing *all, ss_gaussian_canvas *canvas, window part) {
    for (size_t y = 0; y < part.height; y++) {
        const uint8_t *rgba =
            all->image.rgba + 4 * ((part.top + y) * (size_t)all->picture->width + part.left);
        for (size_t x = 0; x < part.width; x++, rgba += 4) {
            const ss_barrier *discs = &canvas->barriers[y / 2][x / 4];
            ss_block *block = &canvas->blocks[y / 2][x / 4];
            const size_t lane = lane_of(x, y);
            const float share = discs->shown[lane] * (1 - discs->passed[lane]) / 255;
            block->red[lane] += share * (float)rgba[0];
            block->green[lane] += share * (float)rgba[1];
            block->blue[lane] += share * (float)rgba[2];
            block->clear[lane] *= discs->passed[lane];
        }
    }
}

SS_KERNEL void write_blocks(const ss_compositing *all, const ss_gaussian_canvas *canvas,
                            window part) {
    const uint8_t *bytes = all->picture->background;
    const float alpha = (float)bytes[3] / 255, share = alpha / 255;
    const lanes4 background = l4_all((float[]){(float)bytes[0] * share, (float)bytes[1] * share,
                                               (float)bytes[2] * share, alpha});
    for (size_t y = 0; y < part.height; y += 2) {
        uint32_t rows[2][SS_STRIP_WIDTH], packed[SS_PACKET];
        for (size_t x = 0; x < part.width; x += 4) {
            const ss_block *block = &canvas->blocks[y / 2][x / 4];
            EACH_GROUP(lane) {
                const lanes4 sum = {{l_load(block->red + lane), l_load(block->green + lane),
                                     l_load(block->blue + lane)},
                                    1.F - l_load(block->clear + lane)};
                w_store(packed + lane, packed_pixels(sum, background, word_of(bytes), false));
            }
            memcpy(rows[0] + x, packed, sizeof(quad));
            memcpy(rows[1] + x, packed + 4, sizeof(quad));
        }
        for (size_t k = 0; k < 2 && y + k < part.height; k++)
            memcpy(all->image.rgba +
                       4 * ((part.top + y + k) * (size_t)all->picture->width + part.left),
                   rows[k], 4 * part.width);
    }
}

SS_KERNEL void blend_tile(const ss_compositing *all, const ss_screen_tile *tile) {
    const window part = window_of(all->picture, tile, SS_STRIP_WIDTH, SS_STRIP_HEIGHT);
    ss_gaussian_canvas *canvas = tile->canvas;
    if (!tile->count && !all->image.nearness) {
        fill_with_background(all->picture, part, all->image.rgba);
        return;
    }
    for (size_t row = 0; row < SS_BLOCKS_DOWN; row++)
        for (size_t column = 0; column < SS_BLOCKS_ACROSS; column++)
            canvas->blocks[row][column] = (ss_block){.clear = {1, 1, 1, 1, 1, 1, 1, 1}};
    if (all->image.nearness) {
        raise_barriers(all, canvas, part);
        blend_all(true, all, tile, part);
        add_discs(all, canvas, part);
    } else {
        blend_all(false, all, tile, part);
    }
    write_blocks(all, canvas, part);
}
