// Items are listed for each row of tiles, and a tile sifts its row's list.
#include "draw/tiles.h"

#include "base/arena.h"
#include "base/parallel.h"

#include <stdatomic.h>

// Rows are taken in batches, which bounds their lists' memory and the time between two polls.
enum { ENTRIES_PER_ITEM = 3, TILES_PER_THREAD = 512, RANGE = 1 << 14 };

typedef struct {
    uint32_t item;
    uint16_t left, width;
} entry;

typedef struct {
    const ss_tiling *tiling;
    size_t *places; // for each range of items and each row: a count, and then a place in `entries`
    size_t *starts; // of each row's entries, as if all rows were listed
    entry *entries;
    size_t first_row, end_row; // of the batch at hand
    atomic_size_t next;
    ss_screen_tile *tiles; // for each thread
} work;

static void count_entries(void *context, size_t begin, size_t end) {
    const work *task = context;
    size_t *counts = task->places + begin / RANGE * task->tiling->rows;
    for (const ss_tile_range *own = task->tiling->ranges + begin; begin < end; begin++, own++)
        for (size_t row = own->top; row < own->bottom; row++)
            counts[row]++;
}

static void list_entries(void *context, size_t begin, size_t end) {
    const work *task = context;
    size_t *places = task->places + begin / RANGE * task->tiling->rows;
    const size_t first_row = task->first_row, end_row = task->end_row;
    const size_t skipped = task->starts[first_row];
    for (size_t i = begin; i < end; i++) {
        const ss_tile_range own = task->tiling->ranges[i];
        const size_t bottom = ss_least(own.bottom, end_row);
        for (size_t row = own.top > first_row ? own.top : first_row; row < bottom; row++)
            task->entries[places[row]++ - skipped] =
                (entry){(uint32_t)i, own.left, (uint16_t)(own.right - own.left)};
    }
}

static void draw_some(void *context, size_t thread, size_t unused) {
    (void)unused;
    work *task = context;
    const size_t columns = task->tiling->columns, skipped = task->starts[task->first_row];
    ss_screen_tile tile = task->tiles[thread];
    for (size_t next; (next = task->next++) < task->end_row * columns;) {
        tile.row = next / columns, tile.column = next % columns;
        const entry *end = task->entries + (task->starts[tile.row + 1] - skipped);
        size_t count = 0;
        for (const entry *own = task->entries + (task->starts[tile.row] - skipped); own < end;
             own++) {
            tile.items[count] = own->item;
            count += tile.column - own->left < own->width;
        }
        tile.count = count;
        task->tiling->draw(task->tiling->context, &tile);
    }
}

// Returns the length of the longest row.
static size_t place_rows(const work *task) {
    const size_t rows = task->tiling->rows, ranges = ss_range_count(task->tiling->count, RANGE);
    size_t total = 0, longest = 0;
    for (size_t row = 0; row < rows; row++) {
        for (size_t range = 0; range < ranges; range++) {
            const size_t count = task->places[range * rows + row];
            task->places[range * rows + row] = total;
            total += count;
        }
        task->starts[row + 1] = total;
        if (total - task->starts[row] > longest) longest = total - task->starts[row];
    }
    return longest;
}

static ss_status equip_threads(ss_arena *arena, work *task, size_t threads, size_t longest) {
    SS_ALLOC(arena, task->tiles, threads);
    for (ss_screen_tile *tile = task->tiles; tile < task->tiles + threads; tile++) {
        SS_ALLOC(arena, tile->items, 2 * longest);
        tile->spare = tile->items + longest;
        tile->canvas = ss_arena_alloc(arena, 1, task->tiling->canvas_bytes);
        if (!tile->canvas) return SS_NO_MEMORY;
    }
    return SS_OK;
}

ss_status ss_draw_tiles(ss_job *job, const ss_tiling *tiling) {
    SS_SCRATCH(scratch);
    const size_t rows = tiling->rows, columns = tiling->columns;
    const size_t threads = ss_least((size_t)ss_threads(), rows * columns);
    work task = {.tiling = tiling};
    SS_ALLOC(scratch, task.places, ss_range_count(tiling->count, RANGE) * rows);
    SS_ALLOC(scratch, task.starts, rows + 1);
    ss_parallel_for(tiling->count, RANGE, count_entries, &task);
    SS_TRY(equip_threads(scratch, &task, threads, place_rows(&task)));
    const size_t room = ss_least(task.starts[rows], ENTRIES_PER_ITEM * tiling->count);
    SS_ALLOC(scratch, task.entries, room);
    for (; task.first_row < rows; task.first_row = task.end_row) {
        const size_t last = ss_least(rows, task.first_row + threads * TILES_PER_THREAD / columns);
        do
            task.end_row++;
        while (task.end_row < last &&
               task.starts[task.end_row + 1] - task.starts[task.first_row] <= room);
        SS_TRY(ss_job_poll(job));
        ss_parallel_for(tiling->count, RANGE, list_entries, &task);
        task.next = task.first_row * columns;
        ss_parallel_for(threads, 1, draw_some, &task);
    }
    return SS_OK;
}
