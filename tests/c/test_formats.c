#include "harness.h"

#include "formats/columns.h"
#include "formats/lzf.h"
#include "formats/packed.h"
#include "formats/rotations.h"
#include "formats/text.h"

#include <string.h>

enum { COUNT = 300, TERMS = 16, REST = 72 };

static void *noise(ss_arena *arena, size_t size) {
    uint8_t *bytes = test_alloc(arena, size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)test_random();
    return bytes;
}

static float *ones(ss_arena *arena, size_t count) {
    float *values = test_alloc(arena, count, sizeof(float));
    for (size_t i = 0; i < count; i++)
        values[i] = 1;
    return values;
}

static ss_unpacked room(ss_arena *arena) {
    const size_t count = COUNT;
    return (ss_unpacked){
        .count = count,
        .terms = TERMS,
        .positions = ones(arena, 3 * count),
        .scales = ones(arena, 3 * count),
        .rotations = ones(arena, 4 * count),
        .opacity = ones(arena, count),
        .harmonics = ones(arena, 3 * count * TERMS),
    };
}

static void check_usable(const ss_unpacked *out) {
    CHECK(ss_all_finite(out->harmonics, 3 * out->count * out->terms));
    for (size_t row = 0; row < out->count; row++) {
        const float *q = out->rotations + 4 * row;
        CHECK(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] > 0.999f);
        CHECK(out->scales[3 * row] > 0 && out->opacity[row] >= 0 && out->opacity[row] <= 1);
    }
}

TEST(formats_unpack_any_bytes_of_spz) {
    const size_t count = COUNT;
    const ss_unpacked out = room(arena);
    for (int version = 1; version <= 4; version++) {
        ss_spz file = {
            .version = version,
            .fractional_bits = 255,
            .positions = noise(arena, count * ss_spz_position_size(version)),
            .opacity = noise(arena, count),
            .colors = noise(arena, 3 * count),
            .scales = noise(arena, 3 * count),
            .rotations = noise(arena, count * ss_spz_rotation_size(version)),
            .rest = noise(arena, count * REST),
            .rest_size = REST,
            .position_signs = ones(arena, 3),
            .rotation_signs = ones(arena, 4),
            .rest_signs = ones(arena, 3 * TERMS - 3),
        };
        CHECK_OK(ss_unpack_spz(job, &file, &out));
        check_usable(&out);
        file.rest_size = 24;
        CHECK(ss_unpack_spz(job, &file, &out) == SS_BAD_INPUT);
    }
}

TEST(formats_pack_the_rotations_of_any_normals) {
    const size_t count = COUNT;
    float *normals = noise(arena, 3 * count * sizeof(float)), *rotations = ones(arena, 4 * count);
    memcpy(normals, (float[]){0, 0, 1, 0, 0, -1}, 6 * sizeof(float));
    uint8_t *packed = noise(arena, 4 * count);
    CHECK_OK(
        ss_disc_rotations(job, normals, count, (float[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, rotations));
    ss_pack_spz_rotations(rotations, count, ones(arena, 4), packed);
    // No turn, whose largest part is w; and half a turn about x.
    CHECK(memcmp(packed, (uint8_t[]){0, 0, 0, 0xC0, 0, 0, 0, 0}, 8) == 0);
}

TEST(formats_unpack_any_bytes_of_a_compressed_ply) {
    const size_t count = COUNT;
    const ss_unpacked out = room(arena);
    const float bounds[2][2][9] = {0};
    int32_t order[3 * TERMS - 3] = {REST - 1};
    const ss_chunked file = {noise(arena, 16 * count), bounds, noise(arena, count * REST), REST,
                             order};
    CHECK_OK(ss_unpack_chunked(job, &file, &out));
    check_usable(&out);
    order[44] = -1;
    CHECK(ss_unpack_chunked(job, &file, &out) == SS_BAD_INPUT);
}

TEST(formats_gather_floats_at_odd_offsets) {
    int32_t offsets[] = {7, 1};
    const ss_records records = {noise(arena, (size_t)11 * COUNT), COUNT, 11, offsets, 2};
    float *values = ones(arena, (size_t)2 * COUNT);
    CHECK_OK(ss_gather_floats(job, &records, values));
    for (size_t i = 0; i < 2 * records.count; i++)
        CHECK(!memcmp((uint8_t *)&values[i], records.bytes + i / 2 * 11 + offsets[i % 2], 4));
    offsets[0] = 8;
    CHECK(ss_gather_floats(job, &records, values) == SS_BAD_INPUT);
}

TEST(formats_find_one_value_that_is_not_finite) {
    const size_t count = 300001;
    float *values = ones(arena, count);
    values[0] = -3.4028235e38f;
    CHECK(ss_all_finite(values, count));
    const float wrongs[] = {NAN, -NAN, INFINITY, -INFINITY};
    for (int i = 0; i < 4; i++) {
        values[count - 1] = wrongs[i];
        CHECK(!ss_all_finite(values, count));
    }
}

TEST(formats_decompress_only_whole_lzf) {
    const uint8_t packed[] = {1, 'a', 'b', 0x20, 1, 0xE0, 0, 0};
    for (size_t packed_size = 0; packed_size <= sizeof packed; packed_size++) {
        const uint8_t *start = memcpy(test_alloc(arena, packed_size, 1), packed, packed_size);
        for (size_t size = 6; size < 16; size++) {
            uint8_t *unpacked = test_alloc(arena, size, 1);
            const bool is_read =
                ss_lzf_decompress(job, start, packed_size, unpacked, size) == SS_OK;
            CHECK(is_read == (packed_size == sizeof packed && size == 14));
            CHECK(!is_read || memcmp(unpacked, "ababaaaaaaaaaa", size) == 0);
        }
    }
}

TEST(formats_parse_every_start_of_a_text) {
    const char text[] = " -1,5;\"a;b\";\"2,25e2\"\n\nnan;;0,12345678901234567890123\n7;c;";
    const uint8_t numeric[] = {1, 0, 1};
    const ss_text_layout layout = {';', ',', numeric, 3};
    double *values = test_alloc(arena, 6, sizeof(double));
    size_t rows = 0;
    bool is_plain = false;
    for (size_t size = 1; size < sizeof text; size++) {
        // With nothing after it, so that the sanitizer sees any step too far.
        char *start = memcpy(test_alloc(arena, size, 1), text, size);
        is_plain = ss_parse_rows(start, size, &layout, values, 3, &rows);
    }
    CHECK(is_plain && rows == 3);
    CHECK(values[0] == -1.5 && isnan(values[1]) && values[2] == 7);
    CHECK(values[3] == 225 && values[4] == 0.12345678901234567890123 && isnan(values[5]));
    CHECK(!ss_parse_rows(text, sizeof text - 1, &layout, values, 2, &rows));
}
