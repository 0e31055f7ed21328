// The libFuzzer targets of the C core. One program holds them all, and --NAME picks one.
#pragma once

#include "harness.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} fuzz_input;

// Zero once the input is used up.
uint32_t fuzz_take(fuzz_input *input, size_t bytes);

// The input, repeated to fill `size` bytes that nothing follows.
void *fuzz_fill(ss_arena *arena, const fuzz_input *input, size_t size);

enum { FUZZ_MOST_ARRAYS = 32 };

typedef struct {
    ss_arena *arena;
    size_t count;
    uint32_t *words[FUZZ_MOST_ARRAYS];
    size_t sizes[FUZZ_MOST_ARRAYS];
} fuzz_editable;

void *fuzz_copy_to_edit(fuzz_editable *arrays, const void *array, size_t bytes);

// Points `array` at a copy of its `count` elements, which `fuzz_edit` may then change.
#define FUZZ_OFFER(arrays, array, count)                                                           \
    ((array) = fuzz_copy_to_edit(arrays, array, (count) * sizeof *(array)))

// Each edit gives a run of words any value, a small index, an odd float, or the value of another
// word.
void fuzz_edit(const fuzz_editable *arrays, fuzz_input *input);

// `arena` is freed after each input. What a target makes in `kept` on its first call stays.
typedef void fuzz_target(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input);

fuzz_target fuzz_rows, fuzz_lzf, fuzz_spz, fuzz_chunked;
fuzz_target fuzz_obj_text, fuzz_ply_lists, fuzz_polygons;
fuzz_target fuzz_player, fuzz_carrier, fuzz_gaussians, fuzz_springs, fuzz_levels, fuzz_clip;
fuzz_target fuzz_draw_discs, fuzz_draw_gaussians;
