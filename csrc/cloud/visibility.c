// Votes between neighbours fail at ledges, eaves and recesses, where a scan lacks the faces that
// would join two patches. But from afar one sees only one side of a surface, so patches that show
// in the same views should show the same side. A view that sees both sides, as one past the rim of
// an open scan does, gets no say.
#include "cloud/visibility.h"

#include "cloud/views.h"

enum { MAX_ROUNDS = 8 };
// From this mean side of a view's pixels, its say rises to the full. From this mean over all views,
// the surface counts as closed, and a patch is asked to show its front even where it is alone.
static const float ONE_SIDED = 0.65F, CLOSED = 0.7F, CLOSED_SAY = 0.6F;
// These count as abstaining: a share of a view's pixels; a share of a patch's, and one more.
static const float VIEW_ABSTAINS = 0.02F, PATCH_ABSTAINS = 0.03F;
// The vote that turns a leader over.
static const float CLEAR = 0.5F;
// A guess stands, with this vote at least, if the patch's front is seen this much more than its
// back. Otherwise the far wall of a roofless house would be made to match the near one.
static const float STANDING = 0.5F, EXPOSED = 0.12F;
// A vote against the guess is weaker by this, so that fair votes of neighbours come before it.
static const float CONTRARY = 0.5F;
// The guess is given up only for sides that are so closed, or as one-sided as a sheet's, and better
// in the sum of both by the margin.
static const float PARTLY_CLOSED = 0.3F, SHEET = 0.85F, MARGIN = 0.1F;
// How closed a surface must be, facing inward, to overrule the guess at its outside.
static const float GUESS_WEIGHT = 0.08F;

// A side for each leader, as 1 or -1, and what the views then see of them all.
typedef struct {
    const ss_views *views;
    const uint32_t *guess; // or NULL, if it is not to stand
    float sides[SS_LEADERS];
    ss_exposure sums;
    float shares[SS_VIEWS]; // what one pixel adds to the mean over the views
} labeling;

static float guessed_side(const ss_views *views, const uint32_t *guess, size_t patch) {
    return guess[views->sites[patch]] % 2 ? -1 : 1;
}

static float total(const float values[SS_VIEWS]) {
    float sum = 0;
    for (size_t view = 0; view < SS_VIEWS; view++)
        sum += values[view];
    return sum;
}

// The mean side that the views see: 1 for a closed surface that faces out, and 0 for a sheet.
static float closedness(const labeling *all, const ss_exposure *exposure) {
    float sum = 0;
    for (size_t view = 0; view < SS_VIEWS; view++)
        sum += exposure->shown[view] * all->shares[view];
    return sum;
}

// From 0, if each view sees as much of the front as of the back, to 1.
static float one_sidedness(const ss_exposure *sums) {
    float sum = 0;
    for (size_t view = 0; view < SS_VIEWS; view++)
        sum += glm_pow2(sums->shown[view]) / (sums->seen[view] + 1);
    return sum / (total(sums->seen) + 1);
}

static float past(float value, float start) {
    return copysignf(glm_clamp_zo((fabsf(value) - start) / (1 - start)), value);
}

// The side that the patch should have. Each view asks that it show what the other leaders do.
static float vote_on(const labeling *all, size_t patch) {
    const ss_exposure *own = &all->views->exposures[patch], *sums = &all->sums;
    const float side = patch < all->views->leaders ? all->sides[patch] : 0;
    const float closed = CLOSED_SAY * past(closedness(all, sums), CLOSED);
    float balance = 0, weight = 1;
    for (size_t view = 0; view < SS_VIEWS; view++) {
        const float shown = sums->shown[view] - side * own->shown[view];
        const float seen = (1 + VIEW_ABSTAINS) * sums->seen[view] - fabsf(side) * own->seen[view];
        const float say = past(shown / (seen + 1), ONE_SIDED) + closed;
        balance += say * own->shown[view];
        weight += (fabsf(say) + PATCH_ABSTAINS) * own->seen[view];
    }
    const float vote = balance / weight;
    if (!all->guess) return vote;
    const float guess = guessed_side(all->views, all->guess, patch);
    const bool stands = guess * total(own->shown) > EXPOSED * (total(own->seen) + 1);
    return stands ? guess * glm_max(guess * vote, STANDING) : vote;
}

static void add_shown(labeling *all, size_t patch, float times) {
    for (size_t view = 0; view < SS_VIEWS; view++)
        all->sums.shown[view] += times * all->views->exposures[patch].shown[view];
}

// Iterated conditional modes: turns over one leader after another, from the smallest up.
static void settle(labeling *all) {
    for (size_t patch = 0; patch < all->views->leaders; patch++) {
        add_shown(all, patch, all->sides[patch]);
        for (size_t view = 0; view < SS_VIEWS; view++)
            all->sums.seen[view] += all->views->exposures[patch].seen[view];
    }
    const float abstaining = VIEW_ABSTAINS * (total(all->sums.seen) + 1);
    for (size_t view = 0; view < SS_VIEWS; view++)
        all->shares[view] = 1 / (SS_VIEWS * all->sums.seen[view] + abstaining);
    bool any = true;
    for (int round = 0; round < MAX_ROUNDS && any; round++) {
        any = false;
        for (size_t patch = all->views->leaders; patch--;) {
            if (vote_on(all, patch) * all->sides[patch] > -CLEAR) continue;
            all->sides[patch] = -all->sides[patch], any = true;
            add_shown(all, patch, 2 * all->sides[patch]);
        }
    }
}

// Starts from the guess, and again from the side of each patch that is seen most.
static labeling best_labeling(const ss_views *views, const uint32_t *guess) {
    labeling guessed = {.views = views, .guess = guess}, exposed = {.views = views};
    for (size_t patch = 0; patch < views->leaders; patch++) {
        guessed.sides[patch] = guessed_side(views, guess, patch);
        exposed.sides[patch] = copysignf(1, total(views->exposures[patch].shown));
    }
    settle(&guessed);
    settle(&exposed);
    const float sidedness = one_sidedness(&exposed.sums),
                closed = closedness(&exposed, &exposed.sums);
    const float to_beat = one_sidedness(&guessed.sums) + fabsf(closedness(&guessed, &guessed.sums));
    const bool is_likely = closed > PARTLY_CLOSED || sidedness > SHEET;
    return is_likely && sidedness + closed > to_beat + MARGIN ? exposed : guessed;
}

ss_status ss_find_visibility(ss_job *job, ss_arena *arena, const ss_point_surface *surface,
                             const uint32_t *patches, const uint32_t *guess, ss_visibility *found) {
    SS_SCRATCH(scratch);
    ss_views views;
    SS_TRY(ss_draw_views(job, scratch, surface, patches, &views));
    *found = (ss_visibility){.count = views.count};
    SS_ALLOC(arena, found->patches, views.count);
    if (!views.count) return SS_OK;
    const labeling best = best_labeling(&views, guess);
    found->overrules_guess = !best.guess;
    for (size_t patch = 0; patch < views.count; patch++) {
        const float share = views.sizes[patch] / (float)surface->cloud->site_count;
        const float exposure =
            patch < views.leaders ? closedness(&best, &views.exposures[patch]) : 0;
        const float guessed = guessed_side(&views, guess, patch);
        float vote = vote_on(&best, patch);
        if (best.guess && vote * guessed < 0) vote *= CONTRARY;
        found->patches[patch] =
            (ss_visible_patch){views.sites[patch], views.sizes[patch], vote * best.sides[0],
                               exposure + GUESS_WEIGHT * share * guessed};
    }
    return SS_OK;
}
