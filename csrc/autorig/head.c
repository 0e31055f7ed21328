// The head is the bulkiest end of the body that has no twin. The source is its furthest point that
// is equally far from the twins.
#include "autorig/extremities.h"

enum { MOST_CANDIDATES = 10, STEPS = 32 };
// Shares of the size, but for the last, which is one of the area.
static const float STANDS_OUT = 0.035F, HEAD = 0.16F, UNLIKE = 0.03F;

typedef struct {
    uint32_t surfel;
    float *distances;
    float within[STEPS]; // the share of the area within each distance
    float bulk;
    size_t twin;
    float unlikeness; // of the twin
} candidate;

static void measure(const ss_body *body, float size, candidate *end) {
    for (size_t i = 0; i < body->count; i++) {
        const float share = body->areas[i] / body->area, distance = end->distances[i] / size;
        end->within[(int)glm_min(distance * STEPS, STEPS - 1)] += share;
        if (distance < HEAD) end->bulk += share;
    }
    for (int step = 1; step < STEPS; step++)
        end->within[step] += end->within[step - 1];
}

// Twins see the body alike, in any pose.
static void find_twin(candidate *ends, size_t count, size_t own) {
    ends[own].unlikeness = INFINITY;
    for (size_t other = 0; other < count; other++) {
        float sum = 0;
        for (int step = 0; step < STEPS; step++)
            sum += fabsf(ends[own].within[step] - ends[other].within[step]) / STEPS;
        if (other == own || sum >= ends[own].unlikeness) continue;
        ends[own].unlikeness = sum;
        ends[own].twin = other;
    }
}

static float promise_of(const candidate *end) {
    return end->bulk * (1 + glm_min(end->unlikeness / UNLIKE, 1));
}

static uint32_t find_source(const ss_body *body, const candidate *ends, size_t count,
                            const candidate *head, float size) {
    uint32_t source = head->surfel;
    float best = -INFINITY;
    for (uint32_t i = 0; i < body->count; i++) {
        if (head->distances[i] > HEAD * size) continue;
        float far = 0, far_count = 0, lopsided = 0;
        for (const candidate *end = ends; end < ends + count; end++) {
            const candidate *twin = &ends[end->twin];
            if (head->distances[end->surfel] > 2 * HEAD * size)
                far += end->distances[i], far_count++;
            if (end->unlikeness < UNLIKE / 2 && &ends[twin->twin] == end)
                lopsided = glm_max(lopsided, fabsf(end->distances[i] - twin->distances[i]));
        }
        const float score = far / glm_max(far_count, 1) - lopsided;
        if (score > best) best = score, source = i;
    }
    return source;
}

ss_status ss_guess_head(ss_job *job, ss_arena *arena, const ss_body *body, uint32_t *head) {
    ss_extremities found;
    float *distances;
    uint32_t furthest = 0;
    SS_TRY(ss_distances_from(job, arena, body, 0, &distances));
    for (uint32_t i = 0; i < body->count; i++)
        if (distances[i] > distances[furthest]) furthest = i;
    SS_TRY(ss_find_peaks(job, arena, body, furthest, STANDS_OUT, &found));
    *head = furthest;
    if (!(found.size > 0)) return SS_OK;

    candidate ends[MOST_CANDIDATES] = {{.surfel = furthest, .distances = found.distances}};
    const size_t count = found.count < MOST_CANDIDATES ? found.count + 1 : MOST_CANDIDATES;
    for (size_t k = 1; k < count; k++) {
        ends[k].surfel = found.ends[k - 1].surfel;
        SS_TRY(ss_distances_from(job, arena, body, ends[k].surfel, &ends[k].distances));
    }
    for (size_t k = 0; k < count; k++)
        measure(body, found.size, &ends[k]);
    const candidate *best = ends;
    for (size_t k = 0; k < count; k++) {
        find_twin(ends, count, k);
        if (promise_of(&ends[k]) > promise_of(best)) best = &ends[k];
    }
    // With fewer ends, twins say nothing of where the middle is.
    *head = count < 4 ? best->surfel : find_source(body, ends, count, best, found.size);
    return SS_OK;
}
