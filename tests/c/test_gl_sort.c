#include "harness.h"

#include "gl/sort.h"
#include "play/fill.h"

typedef struct {
    size_t count;
    uint32_t *words;
    size_t total;
} trial;

static ss_status add_up(ss_job *job, void *context) {
    trial *task = context;
    ss_gl_sums sums = {0};
    CHECK_OK(ss_gl_sums_reserve(job, &sums, task->count));
    ss_gl_buffer_fill(sums.levels, sums.levels->bytes, UINT32_MAX);
    CHECK_OK(ss_gl_buffer_write(job, sums.levels, 0, 4 * task->count, task->words));
    CHECK_OK(ss_gl_sums_run(job, &sums, &task->total));
    CHECK_OK(ss_gl_buffer_read(job, sums.levels, 0, 4 * task->count, task->words));
    ss_gl_sums_delete(&sums);
    return SS_OK;
}

TEST(gl_prefix_sums_are_exact_until_they_stop_at_too_many) {
    const size_t counts[] = {1, 2, 1023, 1024, 1025, 5001, 1024 * 1024 + 3};
    CHECK_OK(ss_gl_lower_limits(job, 0, 0, 3));
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        trial task = {counts[i], .words = test_alloc(arena, counts[i], 4)};
        uint32_t *expected = test_alloc(arena, task.count + 1, 4);
        for (size_t k = 0; k < task.count; k++) {
            task.words[k] =
                task.count == 5001 && k > 3000 ? SS_TOO_MANY : 1 + (uint32_t)test_random() % 9;
            expected[k + 1] = (uint32_t)ss_least(expected[k] + task.words[k], SS_TOO_MANY);
        }
        CHECK_OK(ss_gl_run(job, add_up, &task));
        CHECK(task.total == expected[task.count]);
        for (size_t k = 0; k < task.count; k++)
            CHECK(task.words[k] == expected[k]);
    }
}

static ss_status sort_pairs(ss_job *job, void *context) {
    const trial *task = context;
    ss_gl_sorter sorter = {0};
    CHECK_OK(ss_gl_sorter_reserve(job, &sorter, task->count));
    CHECK_OK(ss_gl_buffer_write(job, &sorter.pairs, 0, 8 * task->count, task->words));
    CHECK_OK(ss_gl_sort(job, &sorter));
    CHECK_OK(ss_gl_buffer_read(job, &sorter.pairs, 0, 8 * task->count, task->words));
    ss_gl_sorter_delete(&sorter);
    return SS_OK;
}

// Each key has the bits of `ones`, and of the others only those of `mask`.
static void check_sort(ss_job *job, ss_arena *arena, size_t count, uint32_t mask, uint32_t ones) {
    uint32_t *keys = test_alloc(arena, count, 4), *pairs = test_alloc(arena, count, 8);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = keys[i] = ((uint32_t)test_random() & mask) | ones;
        pairs[2 * i + 1] = (uint32_t)i;
    }
    CHECK_OK(ss_gl_run(job, sort_pairs, &(trial){count, .words = pairs}));
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t key = pairs[2 * i], value = pairs[2 * i + 1];
        const uint64_t rank = (uint64_t)key << 32 | value;
        CHECK(value < count && key == keys[value] && (i == 0 || rank > last));
        last = rank;
    }
}

TEST(gl_sorts_pairs_and_keeps_the_order_of_equal_keys) {
    const size_t counts[] = {0, 1, 255, 2048, 2049, 20001};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        CHECK_OK(ss_gl_lower_limits(job, 0, 0, i % 2 * 3));
        check_sort(job, arena, counts[i], UINT32_MAX, 0);
        check_sort(job, arena, counts[i], 0x01800101, 0);
        check_sort(job, arena, counts[i], 1, UINT32_MAX - 1);
    }
}
