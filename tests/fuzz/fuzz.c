#include "fuzz.h"

#include "base/parallel.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *flag;
    fuzz_target *run;
} targets[] = {
    {"--rows", fuzz_rows},
    {"--lzf", fuzz_lzf},
    {"--unpack_spz", fuzz_spz},
    {"--unpack_chunked", fuzz_chunked},
    {"--player", fuzz_player},
    {"--carrier", fuzz_carrier},
    {"--gaussians", fuzz_gaussians},
    {"--springs", fuzz_springs},
    {"--levels", fuzz_levels},
    {"--clip", fuzz_clip},
    {"--obj_text", fuzz_obj_text},
    {"--ply_lists", fuzz_ply_lists},
    {"--polygons", fuzz_polygons},
    {"--draw_discs", fuzz_draw_discs},
    {"--draw_gaussians", fuzz_draw_gaussians},
};

static fuzz_target *chosen;

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer gives the signature.
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (*argc > 1 && strcmp((*argv)[1], targets[i].flag) == 0) chosen = targets[i].run;
    CHECK(chosen);
    ss_set_threads(1);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static ss_arena kept;
    ss_arena arena = {0};
    chosen(&(ss_job){0}, &arena, &kept, &(fuzz_input){bytes, size});
    ss_arena_free(&arena);
    return 0;
}

uint32_t fuzz_take(fuzz_input *input, size_t bytes) {
    uint32_t value = 0;
    for (size_t i = 0; i < bytes && input->size; i++, input->size--)
        value |= (uint32_t)*input->bytes++ << 8 * i;
    return value;
}

void *fuzz_fill(ss_arena *arena, const fuzz_input *input, size_t size) {
    uint8_t *bytes = test_alloc(arena, size, 1);
    for (size_t i = 0; i < size && input->size; i++)
        bytes[i] = input->bytes[i % input->size];
    return bytes;
}

void *fuzz_copy_to_edit(fuzz_editable *arrays, const void *array, size_t bytes) {
    void *copy = test_alloc(arrays->arena, bytes, 1);
    if (bytes) memcpy(copy, array, bytes);
    if (bytes < sizeof(uint32_t)) return copy;
    CHECK(arrays->count < FUZZ_MOST_ARRAYS);
    arrays->words[arrays->count] = copy;
    arrays->sizes[arrays->count++] = bytes / sizeof(uint32_t);
    return copy;
}

void fuzz_edit(const fuzz_editable *arrays, fuzz_input *input) {
    static const float odd[16] = {0,         -0.0F,   1,        -1,      NAN,    INFINITY,
                                  -INFINITY, FLT_MAX, -FLT_MAX, FLT_MIN, 1e-42F, 1e-20F,
                                  1e-7F,     1e7F,    2e19F,    -2e19F};
    while (input->size) {
        const size_t which = fuzz_take(input, 1) % arrays->count, size = arrays->sizes[which];
        const uint32_t how = fuzz_take(input, 1), run = how / 4 < 48 ? 1 : 1U << (how / 4 - 48);
        const size_t first = fuzz_take(input, 2) % size;
        uint32_t *words = arrays->words[which], value = fuzz_take(input, 4);
        if (how % 4 == 1) value %= 64;
        if (how % 4 == 2) value = words[value % size];
        if (how % 4 == 3) memcpy(&value, &odd[value % 16], sizeof value);
        for (size_t i = first; i < size && i < first + run; i++)
            words[i] = value;
    }
}

// The tests' models are made with these. The harness has them beside a main of its own.

void test_fail(const char *file, int line, const char *check, const char *detail) {
    (void)fprintf(stderr, "%s:%d: %s does not hold. %s\n", file, line, check, detail);
    abort();
}

void *test_alloc(ss_arena *arena, size_t count, size_t size) {
    void *memory = ss_arena_alloc(arena, count, size);
    CHECK(memory);
    return memory;
}

uint64_t test_random(void) {
    static uint64_t state;
    return (state = state * 6364136223846793005 + 1442695040888963407) >> 32;
}

float test_random_float(void) {
    return (float)(test_random() >> 8) / (1 << 24);
}
