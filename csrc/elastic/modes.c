#include "elastic/modes.h"

// A pair's modes fade out between these shares of all the pairs' products of levels.
static const float FADED = 0.03F, UNFADED = 0.2F;

uint32_t ss_gap_between(const ss_gap_list *gaps, uint32_t a, uint32_t b) {
    const uint64_t key = ss_pair_key(a, b);
    const size_t found = ss_search_keyed(gaps->pairs, gaps->count, key);
    return found < gaps->count && gaps->pairs[found].key == key ? gaps->pairs[found].value
                                                                : SS_NONE;
}

static float sum_of_products(const float *w) {
    return w[0] * (w[1] + w[2] + w[3]) + w[1] * (w[2] + w[3]) + w[2] * w[3];
}

void ss_find_modes(const ss_gap_list *gaps, const uint32_t *blocks, const float *levels,
                   ss_mode_set *found) {
    const float least = FADED * sum_of_products(levels) + 1e-12F;
    found->count = 0;
    for (int a = 0; a < SS_INFLUENCES && gaps->count; a++) {
        for (int b = 0; b < SS_INFLUENCES; b++) {
            if (blocks[a] >= blocks[b] || !(levels[a] * levels[b] > least)) continue;
            const uint32_t gap = ss_gap_between(gaps, blocks[a], blocks[b]);
            if (gap == SS_NONE) continue;
            memcpy(found->slots[found->count / SS_GAP_MODES], (uint8_t[]){(uint8_t)a, (uint8_t)b},
                   2);
            for (uint32_t k = 0; k < SS_GAP_MODES; k++)
                found->modes[found->count++] = SS_GAP_MODES * gap + k;
        }
    }
}

// The product of the two levels, times Bernstein's polynomials.
void ss_weigh_modes(const ss_mode_set *set, const float *levels, float *out) {
    const float sum = sum_of_products(levels) + 1e-30F;
    for (int pair = 0; pair < set->count / SS_GAP_MODES; pair++, out += SS_GAP_MODES) {
        const float a = levels[set->slots[pair][0]], b = levels[set->slots[pair][1]];
        const float height = 4 * a * b * glm_smoothstep(FADED, UNFADED, a * b / sum);
        const float t = b / (a + b + 1e-30F), s = 1 - t;
        out[0] = height * s * s * s;
        out[1] = height * 3 * s * s * t;
        out[2] = height * 3 * s * t * t;
        out[3] = height * t * t * t;
    }
}
