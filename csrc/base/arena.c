#include "base/arena.h"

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

// Large arrays otherwise spend much of their time in page faults and TLB misses.
static void ask_for_huge_pages(char *start, size_t bytes) {
#ifdef __linux__
    const size_t page = (size_t)2 << 20, skipped = -(uintptr_t)start % page;
    if (bytes >= skipped + page)
        (void)madvise(start + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#else
    (void)start, (void)bytes;
#endif
}

void *ss_arena_alloc(ss_arena *arena, size_t count, size_t size) {
    const size_t overhead = sizeof(ss_allocation) + ALIGNMENT;
    if (size && count > (PTRDIFF_MAX - overhead) / size) return NULL;
    char *start = calloc(1, count * size + overhead);
    if (!start) return NULL;
    ask_for_huge_pages(start, count * size);
    char *memory = start + overhead - ((uintptr_t)start + overhead) % ALIGNMENT;
    ss_allocation *header = (ss_allocation *)(void *)memory - 1;
    header->start = start;
    attach(arena, header);
    return memory;
}

void ss_arena_release(ss_arena *arena, void *memory) {
    if (memory) free(detach(arena, memory)->start);
}

void ss_arena_move(ss_arena *from, ss_arena *to, void *memory) {
    attach(to, detach(from, memory));
}

void ss_arena_free(ss_arena *arena) {
    while (arena->newest) {
        ss_allocation *header = arena->newest;
        arena->newest = header->older;
        free(header->start);
    }
}
