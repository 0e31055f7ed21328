// Finds piles: clusters of near-duplicates that are smaller than the cloud's spacing, with a wide
// gap around them. A pile would fill its neighbours' rows, and a large one would set the spacing.
#include "cloud/near_duplicates.h"

#include "cloud/cloud.h"

// A smaller clump does not fill a row, and a smaller rest is no surface to judge a pile by.
enum { SMALLEST_PILE = 16, SMALLEST_REST = 512 };
// Distances are counted in shells, each of half the radius of the one around it. The outermost
// reaches SEARCH spacings, and a pile has GAP_SHELLS empty ones around it.
enum { SHELLS = 24, GAP_SHELLS = 3 };
static const float SEARCH = 4;
// Around a large pile, a shell with a few points still counts as empty.
enum { MAX_IN_GAP = 4, PILE_PER_STRAY = 256 };
// Piles may hold a large share of the sites, and the largest if they are tiny beside the spacing.
static const float LARGE_SHARE = 0.875F, LARGEST_SHARE = 0.99F, TINY = 1 / 64.F;
// In median steps: a spacing past this is not that of most sites.
static const float FAR_COARSER = 8;
// In spacings: a run of steps this short starts a search.
static const float CLOSE = 1 / 16.F;
// Searches visit each point at most this often, on average.
enum { MAX_VISITS = 32, RUN = 8 };

typedef struct {
    bool *is_seen, *follows;
    size_t visits, counts[SHELLS];
    uint32_t first;
} pile_search;

static float count_in_shell(void *context, uint32_t point, float distance2, float reach2) {
    (void)point;
    pile_search *search = context;
    const float ratio = reach2 / distance2;
    search->counts[ratio < 0x1p46F ? ilogbf(ratio) / 2 : SHELLS - 1]++;
    search->visits++;
    return reach2;
}

// The outermost shell with a gap around it and a pile within it, or zero.
static int find_rim(const size_t counts[SHELLS]) {
    size_t within = 0;
    for (int shell = 0; shell < SHELLS; shell++)
        within += counts[shell];
    for (int shell = 0, empty = 0; within >= SMALLEST_PILE; within -= counts[shell++]) {
        const bool is_empty =
            counts[shell] <= MAX_IN_GAP && counts[shell] <= within / PILE_PER_STRAY;
        if (!is_empty && empty >= GAP_SHELLS) return shell;
        empty = is_empty ? empty + 1 : 0;
    }
    return 0;
}

static float mark_seen(void *context, uint32_t point, float distance2, float reach2) {
    (void)distance2;
    ((pile_search *)context)->is_seen[point] = true;
    return reach2;
}

static float join_pile(void *context, uint32_t point, float distance2, float reach2) {
    pile_search *search = context;
    search->follows[point] = true;
    if (point < search->first) search->first = point;
    return mark_seen(context, point, distance2, reach2);
}

static void search_around(const ss_kdtree *tree, uint32_t point, float reach2,
                          pile_search *search) {
    const vec3s at = tree->points[point].position;
    for (int shell = 0; shell < SHELLS; shell++)
        search->counts[shell] = 0;
    ss_kdtree_search(tree, at, reach2, count_in_shell, search);
    const int rim = find_rim(search->counts);
    search->first = point;
    // A pile is taken up to the middle of its gap, where no rounding matters.
    ss_kdtree_search(tree, at, rim ? ldexpf(reach2, 2 - 2 * rim) : reach2,
                     rim ? join_pile : mark_seen, search);
    if (rim) search->follows[search->first] = false;
}

// Whether the sites with steps this long lie on a surface. The distance to the 32nd neighbour is
// then about 2.8 times that to the 4th, and among strays that fill a volume it is twice.
static ss_status are_on_surface(ss_job *job, const ss_kdtree *tree, const float *steps, float least,
                                bool *answer) {
    enum { PROBES = 64, FEW = 4, MANY = 32 };
    static const float SURFACE_RATIO = 2.45F;
    vec3s probes[PROBES] = {0};
    uint32_t ids[PROBES][MANY + 1];
    float distances[PROBES][MANY + 1];
    size_t sparse = 0, count = 0, votes = 0;
    for (size_t point = 0; point < tree->count; point++)
        sparse += steps[point] >= least;
    for (size_t point = 0, rank = 0; point < tree->count; point++)
        if (steps[point] >= least && rank++ % (sparse / PROBES + 1) == 0)
            probes[count++] = tree->points[point].position;
    SS_TRY(ss_kdtree_neighbors(job, tree, probes, count, MANY + 1, *ids, *distances));
    for (size_t probe = 0; probe < count; probe++)
        votes += distances[probe][MANY] > SURFACE_RATIO * distances[probe][FEW];
    *answer = 2 * votes > count;
    return SS_OK;
}

// Where most sites lie in piles, the median step is a pile's own, and only the longer ones tell the
// spacing. But if those are between strays, what looks like a pile is the model.
static ss_status find_spacing(ss_job *job, const ss_kdtree *tree, const float *steps,
                              const bool *follows, float *spacing) {
    size_t sites = 0;
    for (size_t point = 0; point < tree->count; point++)
        sites += !follows[point];
    const float most = fmaxf(1 - (float)SMALLEST_REST / (float)sites, 0.5F);
    const float median = ss_rough_quantile(follows, tree->count, steps, 1, 0.5F);
    const float high = ss_rough_quantile(follows, tree->count, steps, 1, fminf(most, LARGE_SHARE));
    const float top = ss_rough_quantile(follows, tree->count, steps, 1, fminf(most, LARGEST_SHARE));
    *spacing = fmaxf(high, TINY * top);
    bool is_sure = *spacing <= FAR_COARSER * median;
    if (!is_sure) SS_TRY(are_on_surface(job, tree, steps, *spacing, &is_sure));
    if (!is_sure) *spacing = median;
    return SS_OK;
}

ss_status ss_find_near_duplicates(ss_job *job, ss_arena *scratch, const ss_kdtree *tree,
                                  const float *steps, bool *follows) {
    float spacing;
    SS_TRY(find_spacing(job, tree, steps, follows, &spacing));
    const float reach2 = glm_pow2(SEARCH * spacing);
    if (!isnormal(reach2)) return SS_OK;
    pile_search search = {.follows = follows};
    SS_ALLOC(scratch, search.is_seen, tree->count);
    size_t run = 0;
    for (uint32_t point = 0; point < tree->count; point++) {
        if (follows[point]) continue;
        run = steps[point] < CLOSE * spacing ? run + 1 : 0;
        if (run < RUN || search.is_seen[point]) continue;
        if (search.visits > MAX_VISITS * tree->count) break;
        SS_TRY(ss_job_poll(job));
        search_around(tree, point, reach2, &search);
    }
    return SS_OK;
}
