// A biped or a quadruped as sticks between a solid's balls, and how well it explains that solid.
#pragma once

#include "figure/balls.h"
#include "solid/skeleton.h"

// A quadruped's arms are its front legs. Which of a pair is the left is settled later, unless the
// user has marked one.
enum {
    SS_LEFT_ARM,
    SS_RIGHT_ARM,
    SS_LEFT_LEG,
    SS_RIGHT_LEG,
    SS_LIMBS,
    SS_NECK_CHAIN = SS_LIMBS,
    SS_TAIL_CHAIN,
    SS_CHAINS
};
// The knots of a chain. The neck's root is the chest, and the tail's is the pelvis.
enum { SS_CHAIN_ROOT, SS_CHAIN_MIDDLE, SS_CHAIN_END, SS_CHAIN_TIP, SS_KNOTS };

typedef struct {
    ss_shape_kind kind;
    uint16_t knots[SS_CHAINS][SS_KNOTS]; // balls; a chain whose end is its root is not there
    vec3s up;
    float cost;
} ss_stick_figure;

// What is known beforehand.
typedef struct {
    ss_shape_kind kind;
    vec3s ups[2];     // what is likely to be up; they may be the same
    float certainty;  // how odd it is if neither is
    bool has_floor;   // then the first is the ground's
    float strictness; // how many times its usual cost oddness has
    // Places of knots, and those of the chin and groin as the neck's end and the tail's root.
    bool is_marked[SS_CHAINS][SS_KNOTS];
    vec3s marks[SS_CHAINS][SS_KNOTS];
} ss_hints;

// structsurfel/_rigging/doubts.py has their names, in the same order.
enum { SS_ODD_TRUNK, SS_ODD_ARMS, SS_ODD_LEGS, SS_ODD_HEAD, SS_ODD_REGIONS };

typedef struct {
    float explained;                // the share of the surface
    float shares[SS_CHAINS];        // that only this chain explains
    float oddness;                  // of its proportions and stance, as minus a log-likelihood
    float oddities[SS_ODD_REGIONS]; // the parts of that
    float faults;
} ss_verdict;

// Sets the figure's cost, of which lower is better, and its way up once it has legs.
ss_verdict ss_judge_figure(const ss_balls *balls, const ss_hints *hints, ss_stick_figure *figure);

// anatomy.c: its part of that.
float ss_oddness(const ss_balls *balls, const ss_hints *hints, ss_stick_figure *figure,
                 float parts[SS_ODD_REGIONS]);

// The same for a ball as a chain's middle, and as its end, whatever the rest of the chain is.
float ss_odd_middle(const ss_balls *balls, const ss_stick_figure *figure, int chain, size_t ball);
float ss_odd_end(const ss_balls *balls, const ss_stick_figure *figure, int chain, size_t ball);

// The same for a chain's length alone, in lengths of the trunk.
float ss_odd_length(ss_shape_kind kind, int chain, float length);

// What a unit of oddness, and of a bond's fault, costs in shares of the surface.
#define SS_ODD 0.01F
#define SS_FAULT 0.08F

// What the trunk and all chains but `left_out` explain.
void ss_cover_without(const ss_balls *balls, const ss_stick_figure *figure, int left_out,
                      ss_cover *cover);

static inline size_t ss_chest_of(const ss_stick_figure *figure) {
    return figure->knots[SS_NECK_CHAIN][SS_CHAIN_ROOT];
}

static inline size_t ss_pelvis_of(const ss_stick_figure *figure) {
    return figure->knots[SS_TAIL_CHAIN][SS_CHAIN_ROOT];
}

static inline bool ss_has_chain(const ss_stick_figure *figure, int chain) {
    return figure->knots[chain][SS_CHAIN_END] != figure->knots[chain][SS_CHAIN_ROOT];
}

// The largest of the neck's balls that is clear of the chest. Those after it are in a snout or an
// ear.
static inline int ss_skull_knot(const ss_balls *balls, const ss_stick_figure *figure) {
    const uint16_t *neck = figure->knots[SS_NECK_CHAIN];
    const int last = neck[SS_CHAIN_END] <= neck[SS_CHAIN_TIP] ? SS_CHAIN_END : SS_CHAIN_TIP;
    const size_t chest = neck[SS_CHAIN_ROOT], middle = neck[SS_CHAIN_MIDDLE];
    const bool is_clear = ss_bond_of(balls, chest, middle)->length >
                              balls->radii[chest] + 0.3F * balls->radii[middle] &&
                          balls->exposures[middle] > 0.45F;
    return is_clear && balls->radii[middle] > 1.3F * balls->radii[neck[last]] ? SS_CHAIN_MIDDLE
                                                                              : last;
}

static inline size_t ss_skull_of(const ss_balls *balls, const ss_stick_figure *figure) {
    return figure->knots[SS_NECK_CHAIN][ss_skull_knot(balls, figure)];
}

// The best figure, and the best that is of another kind or has its head elsewhere. A cost is
// infinite if there is none.
ss_status ss_search_figures(ss_job *job, const ss_balls *balls, const ss_hints *hints,
                            ss_stick_figure *best, ss_stick_figure *rival);

// starts.c: figures that have only a trunk and their limbs' roots.
enum { SS_STARTS = 144 };
void ss_list_starts(const ss_balls *balls, const ss_hints *hints,
                    ss_stick_figure starts[SS_STARTS]);
