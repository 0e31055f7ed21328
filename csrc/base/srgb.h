// Colours are stored as sRGB, and mixed in linear light.
#pragma once

#include <math.h>

static inline float ss_linear_from_srgb(int level) {
    const float value = (float)level / 255;
    return value <= 0.04045F ? value / 12.92F : powf((value + 0.055F) / 1.055F, 2.4F);
}
