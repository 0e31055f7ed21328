// A figure costs the surface that it leaves unexplained, its bones' faults, and its oddness.
#include "figure/stick_figure.h"

// What a chain that explains nothing of its own costs, and the share at which that has halved.
static const float PHANTOM = 0.12F, FAINT = 0.012F;
static const float TAIL = 0.014F, LARGE_TAIL = 0.7F, UNEVEN = 0.5F;
// For each size that a knot lies from its mark.
static const float OFF_MARK = 6;

static float add_bond(const ss_balls *balls, size_t a, size_t b, ss_cover *cover) {
    const ss_bond *bond = ss_bond_of(balls, a, b);
    ss_add_cover(cover, &balls->covers[bond->cover]);
    return bond->fault;
}

// With the bones to the limbs' roots. Each returns its faults.
static float add_trunk(const ss_balls *balls, const ss_stick_figure *figure, ss_cover *cover) {
    const size_t chest = ss_chest_of(figure), pelvis = ss_pelvis_of(figure);
    float faults = add_bond(balls, chest, pelvis, cover);
    for (int limb = 0; limb < SS_LIMBS; limb++)
        faults += add_bond(balls, limb < SS_LEFT_LEG ? chest : pelvis,
                           figure->knots[limb][SS_CHAIN_ROOT], cover);
    return faults;
}

static float add_chain(const ss_balls *balls, const ss_stick_figure *figure, int chain,
                       ss_cover *cover) {
    float faults = 0;
    for (int k = 1; k < SS_KNOTS && ss_has_chain(figure, chain); k++)
        faults += add_bond(balls, figure->knots[chain][k - 1], figure->knots[chain][k], cover);
    return faults;
}

void ss_cover_without(const ss_balls *balls, const ss_stick_figure *figure, int left_out,
                      ss_cover *cover) {
    *cover = (ss_cover){0};
    add_trunk(balls, figure, cover);
    for (int chain = 0; chain < SS_CHAINS; chain++)
        if (chain != left_out) add_chain(balls, figure, chain, cover);
}

// A mark may be on the surface, and a chin or a groin always is.
static float off_marks(const ss_balls *balls, const ss_hints *hints,
                       const ss_stick_figure *figure) {
    float sum = 0;
    for (int chain = 0; chain < SS_CHAINS; chain++) {
        for (int k = 0; k < SS_KNOTS; k++) {
            if (!hints->is_marked[chain][k] || (k && !ss_has_chain(figure, chain))) continue;
            const size_t ball =
                chain == SS_NECK_CHAIN && k ? ss_skull_of(balls, figure) : figure->knots[chain][k];
            const float slack = (chain < SS_LIMBS ? 0.7F : 1.6F) * balls->radii[ball];
            sum += glm_max(v3_distance(balls->centers[ball], hints->marks[chain][k]) - slack, 0);
        }
    }
    return sum / balls->solid->size;
}

ss_verdict ss_judge_figure(const ss_balls *balls, const ss_hints *hints, ss_stick_figure *figure) {
    static const ss_cover nothing;
    ss_verdict own;
    ss_cover once = {0}, twice = {0}, chains[SS_CHAINS] = {0};
    own.faults = add_trunk(balls, figure, &once);
    for (int chain = 0; chain < SS_CHAINS; chain++) {
        own.faults += add_chain(balls, figure, chain, &chains[chain]);
        for (int k = 0; k < SS_COVER_WORDS; k++) {
            twice.words[k] |= once.words[k] & chains[chain].words[k];
            once.words[k] |= chains[chain].words[k];
        }
    }
    own.explained = ss_cover_gain(&once, &nothing);
    own.oddness = ss_oddness(balls, hints, figure, own.oddities);
    float cost = 1 - own.explained + SS_FAULT * own.faults +
                 SS_ODD * hints->strictness * own.oddness +
                 OFF_MARK * off_marks(balls, hints, figure);
    for (int chain = 0; chain < SS_CHAINS; chain++) {
        own.shares[chain] = ss_cover_gain(&chains[chain], &twice);
        if (chain != SS_TAIL_CHAIN) cost += PHANTOM * FAINT / (FAINT + own.shares[chain]);
    }
    for (int first = 0; first < SS_LIMBS; first += 2)
        cost += UNEVEN * glm_max(fabsf(own.shares[first] - own.shares[first + 1]) - 0.03F, 0);
    // A tail is seldom as large as the head.
    cost += LARGE_TAIL *
            glm_clamp(own.shares[SS_TAIL_CHAIN] - 0.6F * own.shares[SS_NECK_CHAIN], 0, 0.08F);
    figure->cost = cost + (ss_has_chain(figure, SS_TAIL_CHAIN) ? TAIL : 0);
    return own;
}
