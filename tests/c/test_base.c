#include "harness.h"

#include "base/heap.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/task.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

TEST(arena_memory_is_zeroed_and_aligned) {
    for (size_t size = 0; size < 100; size++) {
        unsigned char *bytes = ss_arena_alloc(arena, size, 1);
        CHECK(bytes && (uintptr_t)bytes % 32 == 0);
        for (size_t i = 0; i < size; i++)
            CHECK(bytes[i] == 0);
        memset(bytes, 0xff, size);
    }
}

TEST(arena_refuses_sizes_that_overflow) {
    CHECK(!ss_arena_alloc(arena, SIZE_MAX, 1));
    CHECK(!ss_arena_alloc(arena, SIZE_MAX / 8 + 2, 8));
    CHECK(!arena->newest);
}

TEST(arena_releases_and_moves_in_any_order) {
    for (int start = 0; start < 3; start++) {
        ss_arena from = {0}, to = {0};
        int *numbers[3];
        for (int i = 0; i < 3; i++)
            *(numbers[i] = test_alloc(&from, 1, sizeof(int))) = i;
        const int kept = (start + 1) % 3;
        ss_arena_release(&from, numbers[start]);
        ss_arena_release(&from, NULL);
        ss_arena_move(&from, &to, numbers[kept]);
        ss_arena_free(&from);
        CHECK(!from.newest && *numbers[kept] == kept);
        ss_arena_free(&to);
    }
}

static int by_key_then_value(const void *left, const void *right) {
    const ss_keyed *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

TEST(sort_is_stable_and_agrees_with_qsort) {
    const uint64_t masks[] = {0, 7, 0xfff00000fff, 0x8000000000000001, UINT64_MAX};
    const size_t counts[] = {0, 1, 2, 5000};
    for (int m = 0; m < 5; m++) {
        for (int c = 0; c < 4; c++) {
            const size_t count = counts[c];
            ss_keyed *items = test_alloc(arena, count, sizeof *items);
            ss_keyed *expected = test_alloc(arena, count, sizeof *items);
            for (uint32_t i = 0; i < count; i++)
                items[i] = expected[i] = (ss_keyed){test_random() & masks[m], i};
            CHECK_OK(ss_sort_keyed(items, count));
            qsort(expected, count, sizeof *expected, by_key_then_value);
            for (size_t i = 0; i < count; i++)
                CHECK(by_key_then_value(&items[i], &expected[i]) == 0);
        }
    }
}

TEST(search_finds_the_first_key_that_is_not_below) {
    const ss_keyed items[] = {{2, 0}, {2, 1}, {5, 2}, {5, 3}, {5, 4}, {7, 5}};
    const size_t expected[] = {0, 0, 0, 2, 2, 2, 5, 5, 6};
    for (uint64_t key = 0; key < 9; key++)
        CHECK(ss_search_keyed(items, 6, key) == expected[key]);
    CHECK(ss_search_keyed(items, 0, 3) == 0);
}

enum { ITEMS = 10007, GRAIN = 13 };

typedef struct {
    atomic_int visits[ITEMS];
} tally;

static void visit(void *context, size_t begin, size_t end) {
    CHECK(begin % GRAIN == 0 && begin < end && end <= begin + GRAIN);
    for (size_t i = begin; i < end; i++)
        ((tally *)context)->visits[i]++;
}

static void check_visits(const tally *seen, size_t count, int times) {
    for (size_t i = 0; i < ITEMS; i++)
        CHECK(seen->visits[i] == (i < count ? times : 0));
}

TEST(parallel_for_visits_each_item_once_at_any_thread_count) {
    const int threads[] = {1, 2, 7, 64, 3};
    const size_t counts[] = {0, 1, GRAIN, GRAIN + 1, ITEMS};
    for (int t = 0; t < 5; t++) {
        ss_set_threads(threads[t]);
        CHECK(ss_threads() == threads[t]);
        for (int c = 0; c < 5; c++) {
            tally *seen = test_alloc(arena, 1, sizeof *seen);
            ss_parallel_for(counts[c], GRAIN, visit, seen);
            CHECK_OK(ss_parallel_job(job, counts[c], GRAIN, visit, seen));
            check_visits(seen, counts[c], 2);
        }
    }
}

static void visit_all(void *seen, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        ss_parallel_for(ITEMS, GRAIN, visit, seen);
}

static void visit_all_often(void *seen) {
    ss_parallel_for(10, 1, visit_all, seen);
}

TEST(parallel_for_nests_and_serves_several_callers) {
    tally *seen = test_alloc(arena, 1, sizeof *seen);
    ss_thread callers[4];
    ss_set_threads(3);
    for (int i = 0; i < 4; i++)
        CHECK(ss_thread_start(&callers[i], visit_all_often, seen));
    for (int i = 0; i < 4; i++)
        ss_thread_join(&callers[i]);
    check_visits(seen, ITEMS, 40);
}

static bool cancel_at_second_poll(void *polls, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return ++*(int *)polls < 2;
}

TEST(parallel_job_stops_when_cancelled) {
    tally *seen = test_alloc(arena, 1, sizeof *seen);
    int polls = 0;
    *job = (ss_job){.progress = cancel_at_second_poll, .context = &polls};
    CHECK(ss_parallel_job(job, ITEMS, GRAIN, visit, seen) == SS_CANCELLED);
    CHECK(polls == 2 && seen->visits[0] == 1 && seen->visits[ITEMS - 1] == 0);
}

static ss_status work_until_cancelled(ss_job *job, void *stage) {
    SS_TRY(ss_job_enter(job, stage, 0.5));
    for (;;)
        SS_TRY(ss_job_poll(job));
}

TEST(a_task_shows_its_stage_and_ends_when_cancelled) {
    ss_task task = {0};
    char stage[] = "waiting";
    CHECK_OK(ss_task_start(&task, work_until_cancelled, stage));
    while (task.fraction == 0) {
    }
    CHECK(strcmp(task.stage, "waiting") == 0 && !task.done);
    task.cancelled = true;
    CHECK(ss_task_wait(&task) == SS_CANCELLED && task.done);
    CHECK(ss_task_wait(&task) == SS_CANCELLED);
}

TEST(the_heap_pops_by_the_latest_key_and_then_by_node) {
    enum { COUNT = 1000 };
    ss_heap heap = {0};
    float keys[COUNT];
    CHECK_EACH_ALLOCATION(2, ss_heap_new(arena, COUNT, &heap));
    // The second round shows that an emptied heap is as good as a new one.
    for (int round = 0; round < 2; round++) {
        for (uint32_t node = COUNT; node-- > 0;)
            ss_heap_push(&heap, node, keys[node] = (float)(test_random() % 50));
        for (uint32_t node = 0; node < COUNT; node += 3)
            ss_heap_push(&heap, node, keys[node] /= 2);
        CHECK(heap.size == COUNT);
        for (uint32_t last = ss_heap_pop(&heap), next; heap.size; last = next) {
            next = ss_heap_pop(&heap);
            CHECK(keys[last] < keys[next] || (keys[last] == keys[next] && last < next));
        }
    }
}
