// Each token starts with a byte of a 3-bit length and 5 more bits. With a length of zero, those
// count the literal bytes that follow. Otherwise they are the high bits of a match's distance.
#include "formats/lzf.h"

#include <stdbool.h>
#include <string.h>

enum { LONG_MATCH = 7, SHORTEST_MATCH = 2 };

static bool decode(const uint8_t *packed, size_t packed_size, uint8_t *unpacked, size_t size) {
    size_t read = 0, written = 0;
    while (read < packed_size) {
        size_t length = packed[read] >> 5;
        const size_t low_bits = packed[read++] & 31;
        if (length == 0) {
            length = low_bits + 1;
            if (length > packed_size - read || length > size - written) return false;
            memcpy(unpacked + written, packed + read, length);
            read += length, written += length;
            continue;
        }
        if (packed_size - read < (length == LONG_MATCH ? 2U : 1U)) return false;
        if (length == LONG_MATCH) length += packed[read++];
        length += SHORTEST_MATCH;
        const size_t distance = (low_bits << 8 | packed[read++]) + 1;
        if (distance > written || length > size - written) return false;
        // Byte by byte, since a match may overlap what it writes.
        for (const size_t end = written + length; written < end; written++)
            unpacked[written] = unpacked[written - distance];
    }
    return written == size;
}

ss_status ss_lzf_decompress(ss_job *job, const uint8_t *packed, size_t packed_size,
                            uint8_t *unpacked, size_t size) {
    if (decode(packed, packed_size, unpacked, size)) return SS_OK;
    return SS_FAIL(job, SS_BAD_INPUT, "the file is damaged: its points do not decompress");
}
