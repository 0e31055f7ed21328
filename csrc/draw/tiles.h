// Hands each tile of a picture to a thread, with the items that reach it. No two threads write the
// same pixel, and a tile's items keep their order, so the thread count changes no byte.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

// The tiles from `left` and `top` up to, but not, `right` and `bottom`. Zeroed, it has none.
typedef struct {
    uint16_t left, right, top, bottom;
} ss_tile_range;

typedef struct {
    size_t column, row;
    uint32_t *items, *spare; // rising indices, and room for as many
    size_t count;
    void *canvas; // the thread's own memory, which starts zeroed and is kept between its tiles
} ss_screen_tile;

typedef struct {
    size_t columns, rows;
    const ss_tile_range *ranges; // for each item
    size_t count, canvas_bytes;
    void (*draw)(const void *context, const ss_screen_tile *tile);
    const void *context;
} ss_tiling;

ss_status ss_draw_tiles(ss_job *job, const ss_tiling *tiling);
