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

// `arena` is freed after each input. What a target makes in `kept` on its first call stays.
typedef void fuzz_target(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input);

fuzz_target fuzz_rows, fuzz_lzf, fuzz_spz, fuzz_chunked;
fuzz_target fuzz_obj_text, fuzz_ply_lists, fuzz_polygons;
fuzz_target fuzz_player, fuzz_carrier, fuzz_gaussians, fuzz_springs, fuzz_levels, fuzz_clip;
