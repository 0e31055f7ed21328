// Sorts points by depth, with a parallel, stable radix sort of the floats' bits.
#include "geometry/depth_order.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <string.h>

enum { RANGE = 1 << 16, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct {
    const ss_depth_part *part;
    ss_depth_pair *from, *to;
    uint32_t (*places)[DIGITS];
    int shift;
    float *order;
    size_t count;
} sorting;

// Points that are left out get the key 0.
static void measure(void *context, size_t begin, size_t end) {
    const sorting *task = context;
    const ss_depth_part part = *task->part;
    for (size_t i = begin; i < end; i++) {
        const size_t index = (uint32_t)part.block[i] + 1U;
        const vec4s plane = part.planes[index < part.plane_count ? index : part.plane_count - 1];
        const float depth = v3_dot(glms_vec3(plane), part.positions[i]) + plane.w;
        ss_depth_pair *own = &task->from[task->count + i];
        own->number = (uint32_t)(part.first_number + i);
        if (depth > 0) own->key = ss_float_bits(depth);
    }
}

static void count_digits(void *context, size_t begin, size_t end) {
    const sorting *task = context;
    uint32_t *counts = memset(task->places[begin / RANGE], 0, sizeof *task->places);
    const ss_depth_pair *from = task->from;
    const int shift = task->shift;
    for (size_t i = begin; i < end; i++)
        counts[(from[i].key >> shift) % DIGITS] += from[i].key != 0;
}

static void deal(void *context, size_t begin, size_t end) {
    const sorting task = *(sorting *)context;
    uint32_t *places = task.places[begin / RANGE];
    for (size_t i = begin; i < end; i++)
        if (task.from[i].key)
            task.to[places[(task.from[i].key >> task.shift) % DIGITS]++] = task.from[i];
}

static void list_backwards(void *context, size_t begin, size_t end) {
    const sorting task = *(sorting *)context;
    for (size_t i = begin; i < end; i++)
        task.order[i] = (float)task.from[task.count - 1 - i].number;
}

static void sort_by_digit(sorting *task) {
    ss_parallel_for(task->count, RANGE, count_digits, task);
    const size_t ranges = ss_range_count(task->count, RANGE);
    uint32_t total = 0;
    for (int digit = 0; digit < DIGITS; digit++)
        for (size_t range = 0; range < ranges; range++) {
            const uint32_t count = task->places[range][digit];
            task->places[range][digit] = total;
            total += count;
        }
    ss_parallel_for(task->count, RANGE, deal, task);
    ss_depth_pair *sorted = task->to;
    task->to = task->from;
    task->from = sorted;
    task->count = total;
}

ss_status ss_sort_by_depth(ss_arena *arena, ss_depth_pair **pairs, size_t *count) {
    sorting task = {.from = *pairs, .count = *count};
    SS_ALLOC(arena, task.to, task.count);
    SS_ALLOC(arena, task.places, ss_range_count(task.count, RANGE));
    for (; task.shift < 32; task.shift += DIGIT_BITS)
        sort_by_digit(&task);
    ss_arena_release(arena, task.to);
    *pairs = task.from, *count = task.count;
    return SS_OK;
}

ss_status ss_depth_order(ss_job *job, const ss_depth_part *parts, size_t part_count, float *order,
                         size_t *listed) {
    SS_SCRATCH(scratch);
    sorting task = {.order = order};
    *listed = 0;
    size_t count = 0;
    for (size_t i = 0; i < part_count; i++) {
        count += parts[i].count;
        if (count > SS_MAX_ORDERED || parts[i].first_number > SS_MAX_ORDERED - parts[i].count)
            return SS_FAIL(job, SS_PAST_LIMIT,
                           "a view shows at most %d Gaussians; hide some, or thin them out",
                           SS_MAX_ORDERED);
        if (!parts[i].plane_count) return SS_FAIL(job, SS_BAD_INPUT, "depths need a plane");
    }
    SS_ALLOC(scratch, task.from, count);
    for (task.part = parts; task.part < parts + part_count; task.part++) {
        ss_parallel_for(task.part->count, RANGE, measure, &task);
        task.count += task.part->count;
    }
    SS_TRY(ss_sort_by_depth(scratch, &task.from, &task.count));
    ss_parallel_for(task.count, RANGE, list_backwards, &task);
    *listed = task.count;
    return SS_OK;
}
