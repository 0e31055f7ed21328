// Which blocks move each point of a mesh, and how much. A point may have any number of them.
#pragma once

#include "geometry/vec.h"

// A soft surfel follows this many blocks.
enum { SS_INFLUENCES = 4 };

// Smoothstep is flat at both ends, so the soft surface leaves a block without a crease.
static inline float ss_ease(float weight) {
    return glm_smoothstep(0, 1, weight);
}

// Its inverse: a close guess, and one step of Newton's method.
static inline float ss_unease(float eased) {
    const float weight = glm_clamp_zo(eased), root = sqrtf(weight),
                y = root / (root + sqrtf(1 - weight));
    const float product = y * (1 - y), guess = y + product * (y - 0.5F) * (0.845F + 1.7F * product);
    return glm_clamp_zo(guess - (ss_ease(guess) - weight) / (6 * guess * (1 - guess) + 1e-3F));
}

// Point p has the entries [starts[p], starts[p + 1]), strongest first. Their weights sum to one.
typedef struct {
    size_t point_count, entry_count;
    const uint32_t *starts, *blocks;
    const float *weights;
} ss_weight_table;

static inline bool ss_weight_table_is_sound(const ss_weight_table *table, size_t block_count) {
    bool sound = table->starts[0] == 0 && table->starts[table->point_count] == table->entry_count;
    for (size_t p = 0; p < table->point_count; p++)
        sound &= table->starts[p] < table->starts[p + 1];
    for (size_t k = 0; k < table->entry_count; k++)
        sound &= table->blocks[k] < block_count && table->weights[k] > 0 && table->weights[k] <= 1;
    return sound;
}
