// A solid as balls on its medial axis, after Baran and Popović, "Automatic rigging and animation of
// 3D characters" (2007). A bone between two balls explains the surface that lies close round it.
#pragma once

#include "solid/solid.h"

enum { SS_MOST_BALLS = 320, SS_PROBES = 1024, SS_COVER_WORDS = 2 * SS_PROBES / 64 };

// Two bits for each probe of the surface: whether it is explained well, and whether roughly.
typedef struct {
    uint64_t words[SS_COVER_WORDS];
} ss_cover;

typedef struct {
    float length;
    float fault;    // from 0, for a bone that keeps to the middle; over 1 if it is no bone at all
    uint32_t cover; // its place in `covers`, of which the first is empty
} ss_bond;

typedef struct {
    const ss_solid *solid;
    size_t count;
    vec3s centers[SS_MOST_BALLS]; // the largest first
    float radii[SS_MOST_BALLS];
    // The share of directions in which the surface is close: 1/3 in a slab, 3/4 in a tube, 1 in a
    // ball.
    float exposures[SS_MOST_BALLS];
    bool has_ears[SS_MOST_BALLS]; // several small tips lie round it
    size_t eared;                 // the one of those that stands out most from the rest, or SS_NONE
    vec3s probes[SS_PROBES];
    vec3s mass_center;
    ss_bond *bonds; // for each two balls
    ss_cover *covers;
} ss_balls;

ss_status ss_pack_balls(ss_job *job, ss_arena *arena, const ss_solid *solid, ss_balls *balls);

static inline const ss_bond *ss_bond_of(const ss_balls *balls, size_t a, size_t b) {
    return &balls->bonds[a * balls->count + b];
}

static inline void ss_add_cover(ss_cover *restrict sum, const ss_cover *restrict more) {
    for (int k = 0; k < SS_COVER_WORDS; k++)
        sum->words[k] |= more->words[k];
}

// The share of the surface that `own` explains, and `others` does not.
static inline float ss_cover_gain(const ss_cover *own, const ss_cover *others) {
    uint64_t sums = 0; // in 16-bit fields; this form is vectorised, which a popcount is not
    for (int k = 0; k < SS_COVER_WORDS; k++) {
        uint64_t bits = own->words[k] & ~others->words[k];
        bits -= bits >> 1 & 0x5555555555555555;
        bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
        bits = (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F;
        sums += (bits + (bits >> 8)) & 0x00FF00FF00FF00FF;
    }
    return (float)(sums * 0x0001000100010001 >> 48) / (2 * SS_PROBES);
}

// The ball whose centre is nearest, with a bonus for depth of `pull` times its radius.
size_t ss_ball_near(const ss_balls *balls, vec3s place, float pull);
