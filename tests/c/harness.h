// Tests of the C core. Each runs in a process of its own, so a crash or a leak fails that one only.
//
//     TEST(sums_add_up) {
//         CHECK_OK(ss_sum(job, arena, ...));
//         CHECK(total == 3);
//     }
#pragma once

#include "base/arena.h"

#include <math.h>
#include <stdint.h>

typedef struct test_case {
    const char *name;
    void (*run)(ss_job *job, ss_arena *arena);
    struct test_case *next;
} test_case;

void test_register(test_case *test);

_Noreturn void test_fail(const char *file, int line, const char *check, const char *detail);

// The body gets a zeroed `job`, and an `arena` that is freed after it.
#define TEST(name)                                                                                 \
    static void name(ss_job *job, ss_arena *arena);                                                \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static test_case test = {#name, name, NULL};                                               \
        test_register(&test);                                                                      \
    }                                                                                              \
    static void name(__attribute__((unused)) ss_job *job, __attribute__((unused)) ss_arena *arena)

#define CHECK(condition) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, #condition, ""))

#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    CHECK(fabs((double)(actual) - (double)(expected)) <= (tolerance))

// Shows the message of the `job` that is in scope.
#define CHECK_OK(call)                                                                             \
    ((call) == SS_OK ? (void)0 : test_fail(__FILE__, __LINE__, #call, job->message))

// Zeroed memory that is sure to be there.
void *test_alloc(ss_arena *arena, size_t count, size_t size);

// Makes one allocation of the core fail, after `count` more have gone well. -1 fails none.
void test_fail_allocation(long count);

// Whether that allocation came. None fails after this.
bool test_allocation_failed(void);

// Repeats `call` with each of its allocations failing in turn, of which there are at least `least`,
// and then with none failing.
#define CHECK_EACH_ALLOCATION(least, call)                                                         \
    for (long allowed_ = 0, failed_ = true; failed_; allowed_++) {                                 \
        test_fail_allocation(allowed_);                                                            \
        const ss_status status_ = (call);                                                          \
        failed_ = test_allocation_failed();                                                        \
        CHECK(failed_ ? status_ == SS_NO_MEMORY : status_ == SS_OK && allowed_ >= (least));        \
    }

// Every test sees the same sequence.
uint64_t test_random(void);

// From 0 up to 1.
float test_random_float(void);
