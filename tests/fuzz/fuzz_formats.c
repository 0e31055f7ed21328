// The parsers that are written in C. An input's first bytes choose the layout.
#include "fuzz.h"

#include "formats/columns.h"
#include "formats/lzf.h"
#include "formats/packed.h"
#include "formats/text.h"

void fuzz_rows(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const uint32_t marks = fuzz_take(input, 1), mask = fuzz_take(input, 1);
    const size_t columns = 1 + marks / 8 % 4, room = marks / 32;
    uint8_t *numeric = test_alloc(arena, columns, 1);
    size_t read = 0, rows = 0;
    for (size_t column = 0; column < columns; column++)
        read += numeric[column] = mask >> column & 1;
    const ss_text_layout layout = {" ,;\t"[marks % 4], ".,"[marks / 4 % 2], numeric, columns};
    const void *text = fuzz_fill(arena, input, input->size);
    if (ss_parse_rows(text, input->size, &layout, test_alloc(arena, read * room, sizeof(double)),
                      room, &rows))
        CHECK(rows <= room);

    const int32_t offsets[] = {(int8_t)marks, (int8_t)mask};
    const ss_records records = {text, input->size / (8 + room), 8 + room, offsets, 2};
    (void)ss_gather_floats(job, &records, test_alloc(arena, records.count, 2 * sizeof(float)));
}

void fuzz_lzf(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const size_t size = fuzz_take(input, 2), packed_size = input->size;
    const uint8_t *packed = fuzz_fill(arena, input, packed_size);
    (void)ss_lzf_decompress(job, packed, packed_size, test_alloc(arena, size, 1), size);
}

static ss_unpacked room(ss_arena *arena, fuzz_input *input) {
    const size_t count = fuzz_take(input, 2) % 600, degree = fuzz_take(input, 1) % 4;
    const size_t terms = (degree + 1) * (degree + 1);
    return (ss_unpacked){count,
                         terms,
                         test_alloc(arena, 3 * count, sizeof(float)),
                         test_alloc(arena, 3 * count, sizeof(float)),
                         test_alloc(arena, 4 * count, sizeof(float)),
                         test_alloc(arena, count, sizeof(float)),
                         test_alloc(arena, 3 * terms * count, sizeof(float))};
}

void fuzz_spz(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const ss_unpacked out = room(arena, input);
    const int version = 1 + (int)fuzz_take(input, 1) % 4, bits = (int)fuzz_take(input, 1);
    const size_t rest_size = fuzz_take(input, 1), count = out.count;
    const ss_spz file = {version,
                         bits,
                         fuzz_fill(arena, input, count * ss_spz_position_size(version)),
                         fuzz_fill(arena, input, count),
                         fuzz_fill(arena, input, 3 * count),
                         fuzz_fill(arena, input, 3 * count),
                         fuzz_fill(arena, input, count * ss_spz_rotation_size(version)),
                         fuzz_fill(arena, input, count * rest_size),
                         rest_size,
                         fuzz_fill(arena, input, 3 * sizeof(float)),
                         fuzz_fill(arena, input, 4 * sizeof(float)),
                         fuzz_fill(arena, input, 3 * (out.terms - 1) * sizeof(float))};
    (void)ss_unpack_spz(job, &file, &out);
}

void fuzz_chunked(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const ss_unpacked out = room(arena, input);
    const size_t rest_size = fuzz_take(input, 1), wanted = 3 * (out.terms - 1);
    const size_t chunks = (out.count + SS_CHUNK_GAUSSIANS - 1) / SS_CHUNK_GAUSSIANS;
    int32_t *order = test_alloc(arena, wanted, sizeof *order);
    for (size_t i = 0; i < wanted; i++)
        order[i] = (int32_t)fuzz_take(input, 1) - 1;
    const ss_chunked file = {fuzz_fill(arena, input, 16 * out.count),
                             fuzz_fill(arena, input, chunks * sizeof *file.bounds),
                             fuzz_fill(arena, input, rest_size * out.count), rest_size, order};
    (void)ss_unpack_chunked(job, &file, &out);
}
