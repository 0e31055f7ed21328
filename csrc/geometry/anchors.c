#include "geometry/anchors.h"

#include "base/sort.h"
#include "geometry/kdtree.h"

enum { SWEEPS = 20, LAST = SS_ANCHOR_LEVELS - 1 };
// The least distance between the anchors of a level, as a share of their reach.
static const float APART = 0.42F;
// An anchor must reach this many points to be worth its room.
enum { FEWEST_REACHED = 6 };
// Of a file's anchors: the most that may reach each point, in the mean, before it counts as
// damaged.
enum { MOST_OVERLAP = 256 * SS_ANCHOR_LEVELS };

static float wendland(float distance2, float reach2) {
    const float along = sqrtf(distance2 / reach2);
    return glm_pow2(glm_pow2(1 - along)) * (4 * along + 1);
}

static float reach2_of(const ss_anchors *anchors, int level) {
    return glm_pow2(ldexpf(anchors->reach, -level));
}

typedef struct {
    uint32_t row;
    float weight;
} reached;

typedef struct {
    ss_anchors *anchors;
    ss_kdtree tree;
    vec3s *errors;
    float tolerance2;
    // Of one level. Anchor k reaches the points in [firsts[k], firsts[k + 1]) of `supports`.
    bool *is_covered;
    size_t *firsts, support_count;
    reached *supports; // NULL while they are counted
} fitter;

static float note_point(void *context, uint32_t row, float distance2, float reach2) {
    fitter *fit = context;
    if (distance2 < APART * APART * reach2) fit->is_covered[row] = true;
    if (fit->supports)
        fit->supports[fit->support_count] = (reached){row, wendland(distance2, reach2)};
    fit->support_count++;
    return reach2;
}

static ss_status choose_anchors(ss_job *job, ss_arena *scratch, fitter *fit, int level) {
    ss_anchors *anchors = fit->anchors;
    ss_keyed *worst;
    size_t count = 0;
    SS_ALLOC(scratch, worst, anchors->point_count);
    SS_ALLOC(scratch, fit->is_covered, anchors->point_count);
    for (uint32_t row = 0; row < anchors->point_count; row++)
        if (v3_length2(fit->errors[row]) > fit->tolerance2)
            worst[count++] = (ss_keyed){~ss_float_bits(v3_length2(fit->errors[row])), row};
    SS_TRY(ss_sort_keyed(worst, count));
    SS_ALLOC(scratch, fit->firsts, count + 1);
    uint32_t *end = &anchors->starts[level + 1];
    fit->supports = NULL, fit->support_count = 0;
    // Half of the room is kept for the last level.
    for (size_t k = 0, chosen = 0; k < count && *end < anchors->point_count; k++) {
        if (fit->is_covered[worst[k].value]) continue;
        ss_kdtree_search(&fit->tree, anchors->points[worst[k].value], reach2_of(anchors, level),
                         note_point, fit);
        if (fit->support_count < fit->firsts[chosen] + FEWEST_REACHED) {
            fit->support_count = fit->firsts[chosen];
            continue;
        }
        anchors->rows[(*end)++] = worst[k].value;
        fit->firsts[++chosen] = fit->support_count;
        SS_TRY(ss_job_poll(job));
    }
    return SS_OK;
}

// To the 11 bits of a half float, in which it is stored.
static vec3s shortened(vec3s vector) {
    for (int axis = 0; axis < 3; axis++)
        vector.raw[axis] =
            ss_float_from_bits((ss_float_bits(vector.raw[axis]) + 0x1000) & ~0x1FFFU);
    return vector;
}

// One step of Gauss-Seidel on the normal equations.
static void relax(const fitter *fit, size_t own, vec3s *vector) {
    const reached *first = fit->supports + fit->firsts[own],
                  *end = fit->supports + fit->firsts[own + 1];
    double sums[4] = {0};
    for (const reached *at = first; at < end; at++) {
        const vec4s term = glms_vec4(fit->errors[at->row], at->weight);
        for (int k = 0; k < 4; k++)
            sums[k] += at->weight * term.raw[k];
    }
    const vec3s wanted = {
        {(float)(sums[0] / sums[3]), (float)(sums[1] / sums[3]), (float)(sums[2] / sums[3])}};
    const vec3s next = shortened(v3_add(*vector, wanted)), step = v3_sub(next, *vector);
    *vector = next;
    for (const reached *at = first; at < end; at++)
        fit->errors[at->row] = v3_madd(fit->errors[at->row], step, -at->weight);
}

static ss_status fit_level(ss_job *job, fitter *fit, int level) {
    SS_SCRATCH(scratch);
    ss_anchors *anchors = fit->anchors;
    const size_t first = anchors->starts[level + 1] = anchors->starts[level];
    SS_TRY(choose_anchors(job, scratch, fit, level));
    const size_t count = anchors->starts[level + 1] - first;
    SS_ALLOC(scratch, fit->supports, fit->support_count);
    fit->support_count = 0;
    for (size_t k = 0; k < count; k++)
        ss_kdtree_search(&fit->tree, anchors->points[anchors->rows[first + k]],
                         reach2_of(anchors, level), note_point, fit);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t k = 0; k < count; k++)
            relax(fit, k, &anchors->vectors[first + k]);
        SS_TRY(ss_job_poll(job));
    }
    return SS_OK;
}

ss_status ss_fit_anchors(ss_job *job, ss_arena *arena, const vec3s *displacements, float tolerance,
                         ss_anchors *anchors) {
    SS_SCRATCH(scratch);
    const size_t count = anchors->point_count;
    if (count > INT32_MAX / 2) return SS_FAIL(job, SS_PAST_LIMIT, "there are too many points");
    fitter fit = {.anchors = anchors, .tolerance2 = glm_pow2(tolerance)};
    SS_ALLOC(scratch, fit.errors, count);
    SS_ALLOC(arena, anchors->starts, SS_ANCHOR_LEVELS + 1);
    SS_ALLOC(arena, anchors->rows, 2 * count);
    SS_ALLOC(arena, anchors->vectors, 2 * count);
    memcpy(fit.errors, displacements, count * sizeof *displacements);
    ss_aabb box = {0};
    for (size_t row = 0, found = 0; row < count; row++) {
        const ss_aabb own = ss_aabb_at(anchors->points[row]);
        if (v3_length2(displacements[row]) > fit.tolerance2)
            box = found++ ? ss_aabb_union(box, own) : own;
    }
    anchors->reach = glms_vec3_max(v3_sub(box.high, box.low)) / 2;
    SS_TRY(ss_kdtree_of(scratch, anchors->points, NULL, count, &fit.tree));
    for (int level = 0; level < LAST; level++) {
        anchors->starts[level + 1] = anchors->starts[level];
        if (ldexpf(anchors->reach, -level) > tolerance && reach2_of(anchors, level) > 0)
            SS_TRY(fit_level(job, &fit, level));
    }
    uint32_t end = anchors->starts[LAST];
    for (uint32_t row = 0; row < count; row++)
        if (v3_length2(fit.errors[row]) > fit.tolerance2)
            anchors->rows[end] = row, anchors->vectors[end++] = fit.errors[row];
    anchors->starts[SS_ANCHOR_LEVELS] = end;
    return SS_OK;
}

typedef struct {
    vec3s vector, *sums;
    size_t visits;
} spreading;

static float add_vector(void *context, uint32_t row, float distance2, float reach2) {
    spreading *task = context;
    task->sums[row] = v3_madd(task->sums[row], task->vector, wendland(distance2, reach2));
    task->visits++;
    return reach2;
}

ss_status ss_spread_anchors(ss_job *job, const ss_anchors *anchors, size_t count,
                            vec3s *displacements) {
    SS_SCRATCH(scratch);
    ss_kdtree tree;
    spreading task = {.sums = displacements};
    if (anchors->point_count > INT32_MAX / 2)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are too many points");
    SS_TRY(ss_kdtree_of(scratch, anchors->points, NULL, anchors->point_count, &tree));
    for (int level = 0; level < SS_ANCHOR_LEVELS; level++) {
        const float reach2 = reach2_of(anchors, level);
        for (size_t k = anchors->starts[level]; k < anchors->starts[level + 1]; k++) {
            if (k >= count || anchors->rows[k] >= anchors->point_count ||
                task.visits / MOST_OVERLAP > anchors->point_count ||
                (level < LAST && !(reach2 > 0)))
                return SS_FAIL(job, SS_BAD_INPUT, "the model is damaged: an example is unsound");
            const uint32_t row = anchors->rows[k];
            task.vector = anchors->vectors[k];
            if (level == LAST)
                displacements[row] = v3_add(displacements[row], task.vector);
            else
                ss_kdtree_search(&tree, anchors->points[row], reach2, add_vector, &task);
            if (k % 64 == 0) SS_TRY(ss_job_poll(job));
        }
    }
    return SS_OK;
}
