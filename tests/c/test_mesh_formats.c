#include "harness.h"

#include "formats/numbers.h"
#include "formats/obj.h"
#include "formats/polygons.h"

#include <stdio.h>
#include <string.h>

static const char OBJ[] = "v 0 0 0\nv 2 0 0 1 0 0\nv 1 1 0\nv 1 3 0\nvt 0.5\nvn 0 0 1\nusemtl a\n"
                          "f 2/1/1 3/1/1 \\\r\n -1/1/1 1/1/1\n";

TEST(obj_is_parsed_or_out_of_memory) {
    ss_obj obj;
    CHECK_EACH_ALLOCATION(12, ss_parse_obj(job, arena, OBJ, strlen(OBJ), false, &obj));
    CHECK(obj.count.vertices == 4 && obj.count.elements == 1 && obj.count.statements == 1);
    CHECK(obj.flags[0] == (SS_OBJ_UVS | SS_OBJ_NORMALS) && obj.is_colored[1] && !obj.is_colored[0]);
    const ss_polygons polygons = {obj.vertices, 4, obj.corners, 4, &(int32_t){0}, obj.sides, 1};
    int32_t faces[6], places[6];
    CHECK_OK(ss_triangulate(job, &polygons, faces, places, 2));
    CHECK(memcmp(places, (int32_t[]){1, 2, 3, 1, 3, 0}, sizeof places) == 0);
    CHECK(memcmp(faces, (int32_t[]){2, 3, 0, 2, 0, 1}, sizeof faces) == 0);
    CHECK(ss_triangulate(job, &polygons, faces, places, 1) == SS_BAD_INPUT);
}

TEST(obj_that_is_cut_anywhere_is_not_read_past_its_end) {
    for (size_t size = 0; size < strlen(OBJ); size++) {
        char *text = memcpy(test_alloc(arena, size, 1), OBJ, size);
        ss_obj obj;
        const ss_status status = ss_parse_obj(job, arena, text, size, false, &obj);
        CHECK(status == SS_OK || status == SS_BAD_INPUT);
    }
}

TEST(long_numbers_round_as_strtod_does) {
    for (int i = 0; i < 200000; i++) {
        // Half are whole numbers on or beside the midpoint of two doubles.
        const uint64_t bits = test_random() >> 1;
        const unsigned long long digits =
            i % 2 ? bits : (bits >> 1 | 1ull << 62) / 1024 * 1024 + 511 + bits % 3;
        char text[64];
        const int size = snprintf(text, sizeof text, "%llue%d", digits, i % 2 ? i % 49 - 24 : 0);
        double value;
        CHECK(ss_take_number(&(ss_cursor){text, text + size}, '.', &value));
        CHECK(value == strtod(text, NULL));
    }
}
