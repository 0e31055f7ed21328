// The parsers of meshes that are written in C.
#include "fuzz.h"

#include "formats/obj.h"
#include "formats/ply_lists.h"
#include "formats/polygons.h"

#include <string.h>

// Bytes past ASCII stand for these, which a fuzzer with no seeds would be slow to find.
static const char *const OBJ_WORDS[] = {
    "\nv 1 2 3", "\nvt 0 ", "\nvn 0 0 1", "\nf 1 ", " -1/1/1", " 1//1",   "\\\n",         "\\ \r\n",
    "\n#MRGB ",  "\ng ",    "\nusemtl ",  "\np ",   "1.#IND",  "\nsurf ", "\xEF\xBB\xBF", "1234567",
};

void fuzz_obj_text(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const bool positions_only = fuzz_take(input, 1) % 2;
    uint8_t *spelled = test_alloc(arena, input->size, 16);
    fuzz_input words = {spelled, 0};
    for (size_t i = 0; i < input->size; i++) {
        const uint8_t *byte = &input->bytes[i];
        const size_t length = *byte < 128 ? 1 : strlen(OBJ_WORDS[*byte % 16]);
        memcpy(spelled + words.size, *byte < 128 ? (const void *)byte : OBJ_WORDS[*byte % 16],
               length);
        words.size += length;
    }
    const size_t size = words.size;
    const char *text = fuzz_fill(arena, &words, size);
    (void)ss_obj_has_surface(text, size);
    ss_obj obj;
    if (ss_parse_obj(job, arena, text, size, positions_only, &obj) != SS_OK) return;
    size_t corners = 0;
    for (size_t i = 0; i < obj.count.elements; i++)
        corners += (size_t)obj.sides[i];
    CHECK(corners == obj.count.corners);
    for (size_t i = 0; i < corners; i++) {
        CHECK((size_t)obj.corners[i] < obj.count.vertices);
        CHECK(!obj.corner_uvs || (size_t)obj.corner_uvs[i] <= obj.count.uvs);
        CHECK(!obj.corner_normals || (size_t)obj.corner_normals[i] <= obj.count.normals);
    }
    for (size_t i = 0; i < obj.count.statements; i++)
        CHECK(obj.statements[i].start > 0 && (size_t)obj.statements[i].end <= size);
}

void fuzz_ply_lists(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)job, (void)kept;
    ss_ply_list lists[3];
    for (size_t i = 0; i < 3; i++) {
        const uint32_t sizes = fuzz_take(input, 2);
        lists[i] = (ss_ply_list){sizes % 4, sizes / 4 % 10, sizes / 64 % 9};
    }
    const uint32_t shape = fuzz_take(input, 2), room = fuzz_take(input, 1);
    const ss_ply_element element = {lists, 1 + shape % 3, shape / 4 % 8, shape / 32 % 4,
                                    shape & 128};
    const uint8_t *bytes = fuzz_fill(arena, input, input->size);
    int32_t *lengths = test_alloc(arena, element.list_count * element.rows, sizeof *lengths);
    (void)ss_ply_extract(bytes, input->size, &element, shape / 256 % 5, test_alloc(arena, room, 1),
                         room);
    size_t used, items = 0;
    if (!ss_ply_measure(bytes, input->size, &element, lengths, &used)) return;
    for (size_t row = 0; row < element.rows; row++)
        items += (size_t)lengths[row] * lists[0].item_size;
    CHECK(items <= used && used <= input->size);
    CHECK(ss_ply_extract(bytes, used, &element, 0, test_alloc(arena, items, 1), items));
}

void fuzz_polygons(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const int32_t start = (int32_t)fuzz_take(input, 1) % 4 - 1,
                  sides = (int32_t)fuzz_take(input, 1) - 2;
    const size_t room = fuzz_take(input, 1) % 64, count = 8;
    double *vertices = test_alloc(arena, 3 * count, sizeof *vertices);
    for (size_t i = 0; i < 3 * count; i++) {
        const int8_t value = (int8_t)fuzz_take(input, 1);
        vertices[i] = value == INT8_MIN ? NAN : (double)value;
    }
    int32_t *corners = test_alloc(arena, input->size, sizeof *corners);
    for (size_t i = 0; i < input->size; i++)
        corners[i] = input->bytes[i] < 254 ? input->bytes[i] % 8 : (input->bytes[i] - 254) * 9 - 1;
    const ss_polygons polygons = {vertices, count, corners, input->size, &start, &sides, 1};
    int32_t *faces = test_alloc(arena, 3 * room, sizeof *faces);
    int32_t *places = test_alloc(arena, 3 * room, sizeof *places);
    if (ss_triangulate(job, &polygons, faces, places, room) != SS_OK) return;
    for (size_t i = 0; i < 3 * room; i++)
        CHECK(places[i] >= start && places[i] < start + sides && faces[i] == corners[places[i]]);
}
