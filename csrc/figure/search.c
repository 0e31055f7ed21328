// Finds the best stick figure by local search from many starts. Each chain in turn is laid anew
// where it explains the most that the others do not, and then single knots are nudged.
#include "figure/stick_figure.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum { SHORTLIST = 8, NEAREST = 14, FINALISTS = 16, MOST_ROUNDS = 4, MOST_NUDGES = 4 };
// A knot that costs this much by itself is not tried.
static const float HOPELESS = 0.12F;
// Shares of the size: how far a mark may be from its knot, and from the surface of its chain.
static const float FAR_KNOT = 0.1F, NEAR_CHAIN = 0.01F;

typedef struct {
    const ss_balls *balls;
    ss_hints hints;
    uint16_t nearest[SS_MOST_BALLS][NEAREST];
    ss_stick_figure figures[SS_STARTS];
} search;

static void list_nearest(search *task) {
    const ss_balls *balls = task->balls;
    for (size_t ball = 0; ball < balls->count; ball++) {
        bool is_listed[SS_MOST_BALLS] = {0};
        is_listed[ball] = true;
        for (int k = 0; k < NEAREST; k++) {
            size_t best = ball;
            float least = INFINITY;
            for (size_t other = 0; other < balls->count; other++) {
                // Else a thick part's balls would have only the bumps on it as neighbours.
                const ss_bond *bond = ss_bond_of(balls, ball, other);
                const float distance = bond->length * (1 + bond->fault) +
                                       glm_max(balls->radii[ball] - balls->radii[other], 0);
                if (!is_listed[other] && distance < least) least = distance, best = other;
            }
            is_listed[task->nearest[ball][k] = (uint16_t)best] = true;
        }
    }
}

static bool try_figure(const search *task, ss_stick_figure trial, ss_stick_figure *best) {
    ss_judge_figure(task->balls, &task->hints, &trial);
    if (!(trial.cost < best->cost)) return false;
    *best = trial;
    return true;
}

typedef struct {
    float score;
    uint16_t middle, end;
} option;

// Keeps the best for each neighbourhood of an end.
static void shortlist(const ss_balls *balls, option *options, option own) {
    option *worst = options;
    for (option *other = options; other < options + SHORTLIST; other++) {
        if (other->score > -INFINITY &&
            ss_bond_of(balls, own.end, other->end)->length < 0.05F * balls->solid->size) {
            worst = other;
            break;
        }
        if (other->score < worst->score) worst = other;
    }
    if (own.score > worst->score) *worst = own;
}

// Whether a ball may be that knot, as far as a mark says.
static bool suits_mark(const search *task, int chain, int knot, size_t ball) {
    const ss_balls *balls = task->balls;
    return !task->hints.is_marked[chain][knot] ||
           v3_distance(balls->centers[ball], task->hints.marks[chain][knot]) <
               2 * balls->radii[ball] + 0.04F * balls->solid->size;
}

static void list_options(const search *task, const ss_stick_figure *figure, int chain,
                         const ss_cover *others, option *options) {
    const ss_balls *balls = task->balls;
    const size_t root = figure->knots[chain][SS_CHAIN_ROOT];
    const float trunk = ss_bond_of(balls, ss_chest_of(figure), ss_pelvis_of(figure))->length + 1;
    float odd_lengths[32], odd_ends[SS_MOST_BALLS];
    const float weight = SS_ODD * task->hints.strictness;
    for (int k = 0; k < 32; k++)
        odd_lengths[k] = weight * ss_odd_length(figure->kind, chain, 1.2F * ((float)k + 0.5F) / 8);
    for (size_t ball = 0; ball < balls->count; ball++) {
        const bool is_new =
            ss_cover_gain(&balls->covers[ss_bond_of(balls, ball, ball)->cover], others) > 0;
        odd_ends[ball] = weight * ss_odd_end(balls, figure, chain, ball) + (is_new ? 0 : HOPELESS);
    }
    const bool is_marked =
        task->hints.is_marked[chain][SS_CHAIN_END] || task->hints.is_marked[chain][SS_CHAIN_MIDDLE];
    const float evenness = chain < SS_LIMBS ? 1.6F : 4;
    for (size_t middle = 0; middle < balls->count; middle++) {
        const ss_bond *upper = ss_bond_of(balls, root, middle);
        if ((upper->fault > 0.5F && !is_marked) || middle == root ||
            !suits_mark(task, chain, SS_CHAIN_MIDDLE, middle))
            continue;
        ss_cover sum = *others;
        const float first = ss_cover_gain(&balls->covers[upper->cover], others) -
                            SS_FAULT * upper->fault -
                            weight * ss_odd_middle(balls, figure, chain, middle);
        if (first < -HOPELESS && !is_marked) continue;
        ss_add_cover(&sum, &balls->covers[upper->cover]);
        for (size_t end = 0; end < balls->count; end++) {
            const ss_bond *lower = ss_bond_of(balls, middle, end);
            if (end == root || !suits_mark(task, chain, SS_CHAIN_END, end) ||
                (!is_marked && (lower->fault > 0.5F || odd_ends[end] >= HOPELESS ||
                                lower->length > evenness * upper->length ||
                                upper->length > evenness * lower->length)))
                continue;
            const float score =
                first + ss_cover_gain(&balls->covers[lower->cover], &sum) -
                SS_FAULT * lower->fault - odd_ends[end] -
                odd_lengths[(int)glm_min(8 * (upper->length + lower->length) / trunk, 31)];
            shortlist(balls, options, (option){score, (uint16_t)middle, (uint16_t)end});
        }
    }
}

// The hand, the foot or the snout that explains the most.
static uint16_t best_tip(const ss_balls *balls, const uint16_t *knots, bool is_limb, ss_cover sum) {
    float length = 0, most = 0;
    for (int k = 0; k < SS_CHAIN_END; k++) {
        length += ss_bond_of(balls, knots[k], knots[k + 1])->length;
        ss_add_cover(&sum, &balls->covers[ss_bond_of(balls, knots[k], knots[k + 1])->cover]);
    }
    size_t best = knots[SS_CHAIN_END];
    for (size_t tip = 0; tip < balls->count; tip++) {
        const ss_bond *bond = ss_bond_of(balls, knots[SS_CHAIN_END], tip);
        if (bond->length > (is_limb ? 0.28F : 0.6F) * length || !bond->cover) continue;
        const float score =
            ss_cover_gain(&balls->covers[bond->cover], &sum) - SS_FAULT * bond->fault;
        if (score > most) most = score, best = tip;
    }
    return (uint16_t)best;
}

static void clear_chain(ss_stick_figure *figure, int chain) {
    for (int k = 1; k < SS_KNOTS; k++)
        figure->knots[chain][k] = figure->knots[chain][SS_CHAIN_ROOT];
}

static void lay_chain(const search *task, int chain, ss_stick_figure *figure) {
    ss_stick_figure trial = *figure;
    option options[SHORTLIST];
    ss_cover others;
    for (int k = 0; k < SHORTLIST; k++)
        options[k].score = -INFINITY;
    ss_cover_without(task->balls, figure, chain, &others);
    list_options(task, figure, chain, &others, options);
    // Only a tail may be missing.
    if (!ss_has_chain(figure, chain)) figure->cost = INFINITY;
    clear_chain(&trial, chain);
    if (chain == SS_TAIL_CHAIN || options[0].score == -INFINITY) try_figure(task, trial, figure);
    for (const option *own = options; own < options + SHORTLIST && own->score > -INFINITY; own++) {
        uint16_t *knots = trial.knots[chain];
        knots[SS_CHAIN_MIDDLE] = own->middle, knots[SS_CHAIN_END] = own->end;
        knots[SS_CHAIN_TIP] = best_tip(task->balls, knots, chain < SS_LIMBS, others);
        try_figure(task, trial, figure);
    }
}

static bool nudge_knot(const search *task, int chain, int knot, ss_stick_figure *figure) {
    const ss_stick_figure old = *figure;
    const bool is_there = ss_has_chain(&old, chain);
    bool is_better = false;
    for (int k = 0; k < NEAREST && (is_there || !knot); k++) {
        ss_stick_figure trial = old;
        trial.knots[chain][knot] = task->nearest[old.knots[chain][knot]][k];
        if (!is_there) clear_chain(&trial, chain);
        if (ss_has_chain(&trial, chain) == is_there) is_better |= try_figure(task, trial, figure);
    }
    return is_better;
}

// Moves the chest or the pelvis together with its limbs' roots.
static bool nudge_girdle(const search *task, int chain, ss_stick_figure *figure) {
    const ss_balls *balls = task->balls;
    const ss_stick_figure old = *figure;
    const size_t from = old.knots[chain][SS_CHAIN_ROOT];
    bool is_better = false;
    for (int k = 0; k < NEAREST; k++) {
        ss_stick_figure trial = old;
        const vec3s step = v3_sub(balls->centers[task->nearest[from][k]], balls->centers[from]);
        const int first = chain == SS_NECK_CHAIN ? SS_LEFT_ARM : SS_LEFT_LEG,
                  moved[] = {chain, first, first + 1};
        bool is_whole = true;
        for (const int *own = moved; own < moved + 3; own++) {
            uint16_t *root = &trial.knots[*own][SS_CHAIN_ROOT];
            *root = (uint16_t)ss_ball_near(balls, v3_add(balls->centers[*root], step), 0);
            if (!ss_has_chain(&old, *own)) clear_chain(&trial, *own);
            is_whole &= ss_has_chain(&trial, *own) == ss_has_chain(&old, *own);
        }
        if (is_whole) is_better |= try_figure(task, trial, figure);
    }
    return is_better;
}

static void nudge(const search *task, int knots, int rounds, ss_stick_figure *figure) {
    for (bool is_better = true; is_better && rounds-- > 0;) {
        is_better = nudge_girdle(task, SS_NECK_CHAIN, figure);
        is_better |= nudge_girdle(task, SS_TAIL_CHAIN, figure);
        for (int knot = 0; knot < knots; knot++)
            for (int chain = 0; chain < SS_CHAINS; chain++)
                is_better |= nudge_knot(task, chain, knot, figure);
    }
}

static void lay_chains(const search *task, ss_stick_figure *figure) {
    static const int order[] = {SS_NECK_CHAIN, SS_LEFT_LEG,  SS_RIGHT_LEG,
                                SS_LEFT_ARM,   SS_RIGHT_ARM, SS_TAIL_CHAIN};
    for (int k = 0; k < SS_CHAINS; k++)
        lay_chain(task, order[k], figure);
}

static void swap_chains(ss_stick_figure *figure, int a, int b) {
    for (int k = 0; k < SS_KNOTS; k++) {
        const uint16_t knot = figure->knots[a][k];
        figure->knots[a][k] = figure->knots[b][k], figure->knots[b][k] = knot;
    }
}

// Gives two limbs each other's roots, and then each other's side.
static void uncross(const search *task, ss_stick_figure *figure) {
    for (int first = 0; first < SS_LIMBS; first += 2) {
        if (!ss_has_chain(figure, first) || !ss_has_chain(figure, first + 1)) continue;
        ss_stick_figure swapped = *figure, trial;
        swap_chains(&swapped, first, first + 1);
        trial = swapped;
        for (int limb = first; limb < first + 2; limb++)
            trial.knots[limb][SS_CHAIN_ROOT] = figure->knots[limb][SS_CHAIN_ROOT];
        try_figure(task, trial, figure);
        try_figure(task, swapped, figure);
    }
}

// A quadruped the other way round.
static ss_stick_figure reversed(const search *task, ss_stick_figure figure) {
    swap_chains(&figure, SS_LEFT_ARM, SS_LEFT_LEG);
    swap_chains(&figure, SS_RIGHT_ARM, SS_RIGHT_LEG);
    swap_chains(&figure, SS_NECK_CHAIN, SS_TAIL_CHAIN);
    for (int chain = SS_NECK_CHAIN; chain < SS_CHAINS; chain++)
        clear_chain(&figure, chain);
    for (int chain = SS_NECK_CHAIN; chain < SS_CHAINS; chain++)
        lay_chain(task, chain, &figure);
    return figure;
}

static void sketch(void *context, size_t begin, size_t end) {
    search *task = context;
    for (size_t number = begin; number < end; number++) {
        ss_stick_figure *figure = &task->figures[number];
        lay_chains(task, figure);
        uncross(task, figure);
        nudge(task, SS_CHAIN_END, 2, figure);
    }
}

// Two limbs may each hold the place of the other, so pairs are also laid anew together.
static void finish(void *context, size_t begin, size_t end) {
    search *task = context;
    for (ss_stick_figure *figure = task->figures + begin; figure < task->figures + end; figure++) {
        float before = INFINITY;
        for (int round = 0; round < MOST_ROUNDS && figure->cost < before - 1e-3F; round++) {
            before = figure->cost;
            lay_chains(task, figure);
            uncross(task, figure);
            nudge(task, SS_KNOTS, MOST_NUDGES, figure);
            for (int first = 0; first < SS_LIMBS; first += 2) {
                ss_stick_figure trial = *figure;
                const int chains[] = {first + 1 - round % 2, first + round % 2, SS_TAIL_CHAIN};
                for (int k = 0; k < 3; k++)
                    clear_chain(&trial, chains[k]);
                for (int k = 0; k < 3; k++)
                    lay_chain(task, chains[k], &trial);
                nudge(task, SS_KNOTS, 2, &trial);
                if (trial.cost < figure->cost) *figure = trial;
            }
        }
    }
}

static int by_cost(const void *a, const void *b) {
    const ss_stick_figure *one = a, *other = b;
    if (one->cost != other->cost) return one->cost < other->cost ? -1 : 1;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind
                                    : memcmp(one->knots, other->knots, sizeof one->knots);
}

static bool are_rivals(const ss_balls *balls, const ss_stick_figure *a, const ss_stick_figure *b) {
    const vec3s one = v3_sub(balls->centers[ss_chest_of(a)], balls->centers[ss_pelvis_of(a)]);
    const vec3s other = v3_sub(balls->centers[ss_chest_of(b)], balls->centers[ss_pelvis_of(b)]);
    return a->kind != b->kind || v3_dot(v3_unit(one), v3_unit(other)) < 0.3F;
}

// The best go on, but only some of them may be alike, or of one kind.
static void choose_finalists(search *task) {
    ss_stick_figure *figures = task->figures;
    qsort(figures, SS_STARTS, sizeof *figures, by_cost);
    for (size_t next = 0, chosen = 0; next < SS_STARTS && chosen < FINALISTS; next++) {
        size_t alike = 0, akin = 0;
        for (size_t k = 0; k < chosen; k++) {
            alike += !are_rivals(task->balls, &figures[k], &figures[next]);
            akin += figures[k].kind == figures[next].kind && task->hints.kind == SS_ANY_KIND;
        }
        if (alike < FINALISTS / 3 && akin < 2 * FINALISTS / 3) figures[chosen++] = figures[next];
    }
}

static ss_status search_figures(ss_job *job, const ss_balls *balls, const ss_hints *hints,
                                ss_stick_figure *best, ss_stick_figure *rival) {
    SS_SCRATCH(scratch);
    search *task;
    SS_ALLOC(scratch, task, 1);
    task->balls = balls, task->hints = *hints;
    list_nearest(task);
    ss_list_starts(balls, hints, task->figures);
    // While chains are missing, one could gain much by taking another's place.
    task->hints.strictness = 2.5F * hints->strictness;
    SS_TRY(ss_parallel_job(job, SS_STARTS, 1, sketch, task));
    task->hints = *hints;
    for (size_t k = 0; k < SS_STARTS; k++)
        ss_judge_figure(balls, hints, &task->figures[k]);
    choose_finalists(task);
    SS_TRY(ss_parallel_job(job, FINALISTS, 1, finish, task));
    qsort(task->figures, FINALISTS, sizeof *task->figures, by_cost);
    if (task->figures[0].kind == SS_QUADRUPED) {
        task->figures[FINALISTS - 1] = reversed(task, task->figures[0]);
        finish(task, FINALISTS - 1, FINALISTS);
        qsort(task->figures, FINALISTS, sizeof *task->figures, by_cost);
    }
    *best = task->figures[0];
    *rival = (ss_stick_figure){.cost = INFINITY};
    for (size_t k = FINALISTS; k-- > 1;)
        if (are_rivals(balls, best, &task->figures[k])) *rival = task->figures[k];
    return SS_OK;
}

// A mark may lie anywhere along its chain, since the joints are placed later.
static bool meets_marks(const ss_balls *balls, const ss_hints *hints,
                        const ss_stick_figure *figure) {
    bool is_met = true;
    for (int chain = 0; chain < SS_CHAINS; chain++) {
        const uint16_t *knots = figure->knots[chain];
        is_met &= chain == SS_TAIL_CHAIN || ss_has_chain(figure, chain);
        for (int knot = 0; knot < SS_KNOTS; knot++) {
            const vec3s mark = hints->marks[chain][knot];
            float least = v3_distance(mark, balls->centers[knots[knot]]);
            if (!hints->is_marked[chain][knot]) continue;
            is_met &= least < FAR_KNOT * balls->solid->size;
            for (int k = 1; k < SS_KNOTS; k++)
                least = glm_min(least,
                                v3_distance(mark, v3_on_segment(mark, balls->centers[knots[k - 1]],
                                                                balls->centers[knots[k]])));
            is_met &= least < balls->radii[knots[knot]] +
                                  (chain < SS_LIMBS ? 1 : 4) * NEAR_CHAIN * balls->solid->size;
        }
    }
    return is_met;
}

// Limbs that have no mark take their sides from those that have.
static void match_sides(const ss_balls *balls, const ss_hints *hints, ss_stick_figure *figure) {
    vec3s across[2] = {0};
    bool is_marked[2] = {0};
    for (int limb = 0; limb < SS_LIMBS; limb++) {
        const int last =
            figure->kind == SS_BIPED && limb < SS_LEFT_LEG ? SS_CHAIN_ROOT : SS_CHAIN_END;
        for (int knot = 0; knot <= SS_CHAIN_END; knot++) {
            is_marked[limb / 2] |= hints->is_marked[limb][knot];
            if (knot <= last)
                across[limb / 2] = v3_madd(
                    across[limb / 2], balls->centers[figure->knots[limb][knot]], limb % 2 ? -1 : 1);
        }
    }
    const int first = is_marked[1] ? SS_LEFT_ARM : SS_LEFT_LEG;
    if (v3_dot(across[0], across[1]) < 0 && !(is_marked[0] && is_marked[1]))
        swap_chains(figure, first, first + 1);
}

// The figure that is found with no marks stays if it meets them, so that a mark which is moved a
// little moves nothing else.
ss_status ss_search_figures(ss_job *job, const ss_balls *balls, const ss_hints *hints,
                            ss_stick_figure *best, ss_stick_figure *rival) {
    ss_hints unmarked = *hints;
    memset(unmarked.is_marked, false, sizeof unmarked.is_marked);
    SS_TRY(search_figures(job, balls, &unmarked, best, rival));
    match_sides(balls, &unmarked, best);
    for (int turn = 0; turn < 2; turn++) {
        if (meets_marks(balls, hints, best)) return SS_OK;
        swap_chains(best, SS_LEFT_ARM, SS_RIGHT_ARM), swap_chains(best, SS_LEFT_LEG, SS_RIGHT_LEG);
    }
    if (!memcmp(unmarked.is_marked, hints->is_marked, sizeof unmarked.is_marked)) return SS_OK;
    SS_TRY(search_figures(job, balls, hints, best, rival));
    match_sides(balls, hints, best);
    return SS_OK;
}
