// The surface colour of each sample: material colour times texture times vertex colour, plus
// emission.
#pragma once

#include "bake/samples.h"

typedef struct {
    uint8_t raw[3];
} ss_rgb;

// The grey of a source with no colours.
enum { SS_UNPAINTED = 204 };

ss_status ss_sample_colors(ss_job *job, const ss_surface *surface, const ss_samples *samples,
                           ss_rgb *colors);

// The largest difference in any channel.
static inline int ss_rgb_distance(ss_rgb a, ss_rgb b) {
    int largest = 0;
    for (int channel = 0; channel < 3; channel++) {
        const int difference = abs(a.raw[channel] - b.raw[channel]);
        if (difference > largest) largest = difference;
    }
    return largest;
}

static inline uint32_t ss_rgb_code(ss_rgb color) {
    return (uint32_t)color.raw[0] << 16 | (uint32_t)color.raw[1] << 8 | color.raw[2];
}

typedef struct {
    uint8_t bits[1 << 21];
} ss_color_set;

static inline bool ss_has_color(const ss_color_set *set, ss_rgb color) {
    return set->bits[ss_rgb_code(color) / 8] >> ss_rgb_code(color) % 8 & 1;
}

// Returns whether the colour is new.
static inline bool ss_add_color(ss_color_set *set, ss_rgb color) {
    const bool fresh = !ss_has_color(set, color);
    set->bits[ss_rgb_code(color) / 8] |= 1 << ss_rgb_code(color) % 8;
    return fresh;
}
