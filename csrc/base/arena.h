// Every allocation of the core belongs to an arena, so that one call frees them on any exit.
// An arena is used by one thread at a time. A zeroed arena is empty.
#pragma once

#include "base/job.h"

#include <stddef.h>

typedef struct ss_allocation ss_allocation;

typedef struct {
    ss_allocation *newest;
} ss_arena;

// Zeroed, 32-byte aligned memory, or NULL if the size overflows or memory is out.
// A count of zero still gives a pointer.
void *ss_arena_alloc(ss_arena *arena, size_t count, size_t size);

// Frees one allocation early. NULL is ignored.
void ss_arena_release(ss_arena *arena, void *memory);

// Hands one allocation over to another arena.
void ss_arena_move(ss_arena *from, ss_arena *to, void *memory);

void ss_arena_free(ss_arena *arena);

// Declares `name`, a pointer to an empty arena that is freed on every way out of the scope.
#define SS_SCRATCH(name)                                                                           \
    __attribute__((cleanup(ss_arena_free))) ss_arena name##_storage = {0};                         \
    ss_arena *const name = &name##_storage

// Points `pointer` at `count` zeroed elements, or returns SS_NO_MEMORY from the calling function.
#define SS_ALLOC(arena, pointer, count)                                                            \
    do {                                                                                           \
        (pointer) = ss_arena_alloc(arena, count, sizeof *(pointer));                               \
        if (!(pointer)) return SS_NO_MEMORY;                                                       \
    } while (0)
