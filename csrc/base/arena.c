// An arena is a linked list of allocations, from the heap or, if they are large, from huge pages.
#include "base/arena.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

enum { ALIGNMENT = 32 };

// Stands directly before the memory that callers see.
struct ss_allocation {
    ss_allocation *older, *newer;
    void *start;
    size_t mapped; // bytes from `start`; zero for memory from the heap
};

static void attach(ss_arena *arena, ss_allocation *header) {
    header->older = arena->newest;
    header->newer = NULL;
    if (arena->newest) arena->newest->newer = header;
    arena->newest = header;
}

static ss_allocation *detach(ss_arena *arena, void *memory) {
    ss_allocation *header = (ss_allocation *)memory - 1;
    if (header->older) header->older->newer = header->newer;
    if (header->newer) header->newer->older = header->older;
    if (arena->newest == header) arena->newest = header->older;
    return header;
}

// Touching half a megabyte of small pages costs as much as clearing a whole huge one.
enum { HUGE_PAGE = 2 << 20, WORTH_A_HUGE_PAGE = 1 << 19, SMALL_PAGE = 4096, CACHE_LINE = 64 };

// AddressSanitizer guards only the heap.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#undef MADV_HUGEPAGE
#endif
#endif

static void *from_heap(ss_arena *arena, size_t bytes) {
    const size_t overhead = sizeof(ss_allocation) + ALIGNMENT;
    char *start = calloc(1, bytes + overhead);
    if (!start) return NULL;
    char *memory = start + overhead - ((uintptr_t)start + overhead) % ALIGNMENT;
    ss_allocation *header = (ss_allocation *)(void *)memory - 1;
    header->start = start;
    attach(arena, header);
    return memory;
}

#ifdef MADV_HUGEPAGE
// Large arrays otherwise spend most of their time in page faults. These are also cleared by the
// thread that first writes to them, and go back to the system as soon as they are freed.
static void *from_huge_pages(ss_arena *arena, size_t bytes) {
    // Arrays that all began on a page would compete for the same few lines of the cache.
    static atomic_size_t turn;
    const size_t lead = CACHE_LINE + turn++ * 5 * CACHE_LINE % SMALL_PAGE;
    const size_t huge = (lead + bytes + HUGE_PAGE - WORTH_A_HUGE_PAGE) / HUGE_PAGE * HUGE_PAGE;
    const size_t mapped = huge + HUGE_PAGE + WORTH_A_HUGE_PAGE;
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    char *aligned = start + -(uintptr_t)start % HUGE_PAGE;
    (void)madvise(aligned, huge, MADV_HUGEPAGE);
    ss_allocation *header = (ss_allocation *)(void *)(aligned + lead) - 1;
    *header = (ss_allocation){.start = start, .mapped = mapped};
    attach(arena, header);
    return aligned + lead;
}
#endif

void *ss_arena_alloc(ss_arena *arena, size_t count, size_t size) {
    if (size && count > PTRDIFF_MAX / 2 / size) return NULL;
#ifdef MADV_HUGEPAGE
    if (count * size >= WORTH_A_HUGE_PAGE) return from_huge_pages(arena, count * size);
#endif
    return from_heap(arena, count * size);
}

static void give_back(const ss_allocation *header) {
#ifdef MADV_HUGEPAGE
    if (header->mapped) {
        (void)munmap(header->start, header->mapped);
        return;
    }
#endif
    free(header->start);
}

void ss_arena_release(ss_arena *arena, void *memory) {
    if (memory) give_back(detach(arena, memory));
}

void ss_arena_move(ss_arena *from, ss_arena *to, void *memory) {
    attach(to, detach(from, memory));
}

void ss_arena_free(ss_arena *arena) {
    while (arena->newest) {
        ss_allocation *header = arena->newest;
        arena->newest = header->older;
        give_back(header);
    }
}
