// All orders are Morton's.
#include "draw/disc_order.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { RANGE = 8 * SS_WINDOW, CELLS = 1 << 16, LOCAL_CELLS = 1 << 8 };

typedef struct {
    ss_disc_arrays from;
    uint32_t last_placement;
    vec3s middle;
    float scale; // from lengths to cells
    bool by_normal;
    ss_keyed *order;
    vec3s *positions, *normals;
    float *radii;
    uint8_t *colors, *generated;
    int32_t *block;
} sorting;

static inline uint64_t key_of(vec3s offset, float scale, float cells) {
    uint32_t cell[3];
    for (int k = 0; k < 3; k++)
        cell[k] = (uint32_t)glm_min(glm_max(offset.raw[k] * scale + cells / 2, 0), cells - 1);
    return ss_morton_key(cell[0], cell[1], cell[2]);
}

static inline void copy_row(const sorting *task, size_t from, size_t to) {
    const uint32_t placement = ss_placement_of(&task->from, from, task->last_placement);
    task->positions[to] = task->from.positions[from];
    task->normals[to] = task->from.normals[from];
    task->radii[to] = task->from.radii[from];
    memcpy(task->colors + 3 * to, task->from.colors + 3 * from, 3);
    task->generated[to] = placement == SS_NEW_PLACEMENT;
    task->block[to] = (int32_t)(placement - SS_BLOCK_PLACEMENTS);
}

static void make_keys(void *context, size_t begin, size_t end) {
    const sorting task = *(sorting *)context;
    for (size_t i = begin; i < end; i++) {
        const uint64_t placement = ss_placement_of(&task.from, i, task.last_placement);
        const uint64_t key = key_of(v3_sub(task.from.positions[i], task.middle), task.scale, CELLS);
        task.order[i] = (ss_keyed){placement << 48 | key, (uint32_t)i};
    }
}

static void copy_in_order(void *context, size_t begin, size_t end) {
    const sorting task = *(sorting *)context;
    for (size_t i = begin; i < end; i++)
        copy_row(&task, task.order[i].value, i);
}

// By a radix sort of keys that have the row below them.
static void copy_window(const sorting *task, size_t first, size_t count) {
    uint64_t keys[2][SS_WINDOW];
    uint32_t starts[3][257] = {0};
    const vec3s *points = (task->by_normal ? task->from.normals : task->from.positions) + first;
    const vec3s middle = task->by_normal ? (vec3s){0} : points[count / 2];
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = key_of(v3_sub(points[i], middle), task->scale, LOCAL_CELLS);
        keys[0][i] = key << 16 | i;
        for (int digit = 0; digit < 3; digit++)
            starts[digit][(key >> 8 * digit & 255) + 1]++;
    }
    for (int digit = 0; digit < 3; digit++) {
        ss_running_sum32(starts[digit], 256);
        for (size_t i = 0; i < count; i++) {
            const uint64_t key = keys[digit % 2][i];
            keys[1 - digit % 2][starts[digit][key >> (16 + 8 * digit) & 255]++] = key;
        }
    }
    for (size_t i = 0; i < count; i++)
        copy_row(task, first + (uint16_t)keys[1][i], first + i);
}

static void copy_windows(void *context, size_t begin, size_t end) {
    const sorting task = *(sorting *)context;
    for (size_t next = begin + 1; begin < end; begin = next++) {
        const uint32_t placement = ss_placement_of(&task.from, begin, task.last_placement);
        while (next < end && next % SS_WINDOW &&
               ss_placement_of(&task.from, next, task.last_placement) == placement)
            next++;
        copy_window(&task, begin, next - begin);
    }
}

static ss_status copy(ss_job *job, ss_arena *arena, sorting *task, ss_range_fn *work,
                      ss_disc_arrays *arrays) {
    const size_t count = arrays->count;
    SS_ALLOC(arena, task->positions, count);
    SS_ALLOC(arena, task->normals, count);
    SS_ALLOC(arena, task->radii, count);
    SS_ALLOC(arena, task->colors, 3 * count);
    SS_ALLOC(arena, task->generated, count);
    SS_ALLOC(arena, task->block, count);
    *arrays = (ss_disc_arrays){count,        task->positions, task->normals, task->radii,
                               task->colors, task->generated, task->block};
    return ss_parallel_job(job, count, RANGE, work, task);
}

ss_status ss_order_discs(ss_job *job, ss_arena *arena, ss_disc_bounds bulk, uint32_t last,
                         ss_disc_arrays *arrays) {
    SS_SCRATCH(scratch);
    sorting task = {*arrays, last, bulk.middle, .scale = 0.5F * CELLS / v3_length(bulk.half_size)};
    SS_ALLOC(scratch, task.order, arrays->count);
    SS_TRY(ss_parallel_job(job, arrays->count, RANGE, make_keys, &task));
    SS_TRY(ss_sort_keyed(task.order, arrays->count));
    return copy(job, arena, &task, copy_in_order, arrays);
}

ss_status ss_order_discs_locally(ss_job *job, ss_arena *arena, float typical_radius, uint32_t last,
                                 ss_disc_arrays *arrays) {
    sorting task = {*arrays, last, .scale = 0.5F / typical_radius};
    return copy(job, arena, &task, copy_windows, arrays);
}

ss_status ss_order_discs_by_normal(ss_job *job, ss_arena *arena, uint32_t last,
                                   ss_disc_arrays *arrays) {
    sorting task = {*arrays, last, .scale = 0.5F * LOCAL_CELLS, .by_normal = true};
    return copy(job, arena, &task, copy_windows, arrays);
}
