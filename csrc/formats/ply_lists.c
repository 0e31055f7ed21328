// A row's place depends on all before it, so these walk the rows in turn.
#include "formats/ply_lists.h"

#include <string.h>

typedef struct {
    const uint8_t *at;
    size_t left;
} reader;

typedef struct {
    uint8_t *at;
    size_t left;
} writer;

// Copies to `out` as well, unless that is NULL.
static bool pass(reader *in, size_t size, writer *out) {
    if (size > in->left || (out && size > out->left)) return false;
    if (out && size) {
        memcpy(out->at, in->at, size);
        *out = (writer){out->at + size, out->left - size};
    }
    *in = (reader){in->at + size, in->left - size};
    return true;
}

// A length is read without its sign, since writers put up to 255 in a `char`.
static bool take_length(reader *in, size_t size, bool is_big_endian, size_t *length) {
    if (!size || size > sizeof(uint64_t) || size > in->left) return false;
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | in->at[is_big_endian ? i : size - 1 - i];
    *length = number;
    return number <= INT32_MAX && pass(in, size, NULL);
}

static inline bool walk(reader *in, const ss_ply_element *element, int32_t *lengths, size_t wanted,
                        writer *out) {
    writer *singles = wanted == element->list_count ? out : NULL;
    for (size_t row = 0; row < element->rows; row++) {
        for (size_t i = 0; i < element->list_count; i++) {
            const ss_ply_list list = element->lists[i];
            size_t length;
            if (!pass(in, list.before, singles) ||
                !take_length(in, list.length_size, element->is_big_endian, &length) ||
                !pass(in, length * list.item_size, i == wanted ? out : NULL))
                return false;
            if (lengths) lengths[i * element->rows + row] = (int32_t)length;
        }
        if (!pass(in, element->tail, singles)) return false;
    }
    return true;
}

bool ss_ply_measure(const uint8_t *bytes, size_t size, const ss_ply_element *element,
                    int32_t *lengths, size_t *used) {
    reader in = {bytes, size};
    const bool fits = walk(&in, element, lengths, 0, NULL);
    *used = size - in.left;
    return fits;
}

bool ss_ply_extract(const uint8_t *bytes, size_t size, const ss_ply_element *element, size_t list,
                    uint8_t *out, size_t room) {
    writer copy = {.left = room};
    copy.at = out;
    return walk(&(reader){bytes, size}, element, NULL, list, &copy) && !copy.left;
}
