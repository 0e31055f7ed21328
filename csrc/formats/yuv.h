// A film's frame as video encoders take it.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t ss_yuv_bytes(size_t width, size_t height) {
    return 6 * ((width + 1) / 2) * ((height + 1) / 2);
}

// From RGBA over white to the planes Y, Cb and Cr of ITU-R BT.709, in its limited range, with one
// chroma for 2 x 2 pixels. An odd side gets its last row or column again.
void ss_yuv_from_rgba(const uint8_t *rgba, size_t width, size_t height, uint8_t *planes);
