#include "harness.h"

#include "base/cpu.h"
#include "gl/context.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <sys/wait.h>
#endif

enum { SECONDS_UNTIL_HUNG = 300 };

static test_case *first, **last = &first;

void test_register(test_case *test) {
    *last = test;
    last = &test->next;
}

void test_fail(const char *file, int line, const char *check, const char *detail) {
    (void)fprintf(stderr, "%s:%d: %s does not hold. %s\n", file, line, check, detail);
    _exit(EXIT_FAILURE);
}

void *test_alloc(ss_arena *arena, size_t count, size_t size) {
    void *memory = ss_arena_alloc(arena, count, size);
    CHECK(memory);
    return memory;
}

static atomic_long allocations_left = -1;

void test_fail_allocation(long count) {
    allocations_left = count;
}

bool test_allocation_failed(void) {
    return atomic_exchange(&allocations_left, -1) < 0;
}

// The linker sends every call here.
void *__real_ss_arena_alloc(ss_arena *arena, size_t count, size_t size);
void *__wrap_ss_arena_alloc(ss_arena *arena, size_t count, size_t size) {
    return allocations_left-- == 0 ? NULL : __real_ss_arena_alloc(arena, count, size);
}

// SplitMix64.
uint64_t test_random(void) {
    static uint64_t state;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

float test_random_float(void) {
    return (float)(test_random() >> 40) / (1 << 24);
}

static _Noreturn void run_and_exit(const test_case *test) {
    ss_job job = {0};
    ss_arena arena = {0};
    test->run(&job, &arena);
    ss_arena_free(&arena);
#ifndef TEST_WITHOUT_GL
    ss_gl_shutdown();
#endif
    exit(EXIT_SUCCESS); // Looks for leaks.
}

#ifdef _WIN32
// With no fork, the program starts itself again, and this variable names the test.
#define CHOSEN "STRUCTSURFEL_C_TEST"

static void run_if_chosen(void) {
    const char *name = getenv(CHOSEN);
    if (!name) return;
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    for (const test_case *test = first; test; test = test->next)
        if (strcmp(test->name, name) == 0) run_and_exit(test);
    exit(EXIT_FAILURE);
}

static bool passes(const test_case *test) {
    (void)fflush(stdout);
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (!SetEnvironmentVariableA(CHOSEN, test->name) ||
        !CreateProcessW(NULL, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
        return false;
    DWORD status = EXIT_FAILURE;
    if (WaitForSingleObject(child.hProcess, SECONDS_UNTIL_HUNG * 1000) == WAIT_OBJECT_0)
        GetExitCodeProcess(child.hProcess, &status);
    else
        TerminateProcess(child.hProcess, EXIT_FAILURE);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return status == EXIT_SUCCESS;
}
#else
static bool passes(const test_case *test) {
    (void)fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_UNTIL_HUNG);
        run_and_exit(test);
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
#endif

static bool is_wanted(const test_case *test, int word_count, char **words) {
    bool wanted = word_count == 0;
    for (int i = 0; i < word_count; i++)
        wanted |= strstr(test->name, words[i]) != NULL;
    return wanted;
}

// Runs the tests whose names hold any of the arguments, and prints a line for each.
int main(int argc, char **argv) {
#ifdef _WIN32
    run_if_chosen();
#endif
    for (const test_case *test = first; test; test = test->next)
        if (is_wanted(test, argc - 1, argv + 1))
            printf("%s %s (%s)\n", passes(test) ? "ok" : "FAILED", test->name, ss_kernels_name());
    return EXIT_SUCCESS;
}
