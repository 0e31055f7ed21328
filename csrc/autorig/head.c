// Guesses the head: the bulkiest end of the body that has no twin. The source is its furthest point
// that is equally far from the twins.
#include "autorig/extremities.h"

enum { MAX_CANDIDATES = 12, STEPS = 32 };
// Shares of the size: the least persistence of an end, and that of one that is beyond doubt; the
// radius of a head; and how far a neck puts it from the feet.
static const float STANDS_OUT = 0.012F, CLEARLY = 0.05F, HEAD = 0.16F, NECK = 0.48F;
// Shares of the area.
static const float MAX_BULK = 0.18F, UNLIKE = 0.03F;

typedef struct {
    float *distances;
    uint32_t surfel, twin;
    float within[STEPS]; // the share of the area within each distance
    float persistence, bulk;

    float dissimilarity; // of the twin
    float uniqueness;    // the least dissimilarity to any end but those close by, such as ears
} candidate;

static void measure(const ss_body *body, float size, candidate *end) {
    for (size_t i = 0; i < body->count; i++) {
        const float share = body->areas[i] / body->area, distance = end->distances[i] / size;
        end->within[(int)glm_min(distance * STEPS, STEPS - 1)] += share;
        if (distance < 1.4F * HEAD) end->bulk = glm_min(end->bulk + share, MAX_BULK);
    }
    for (int step = 1; step < STEPS; step++)
        end->within[step] += end->within[step - 1];
}

// Twins have the same distribution of area by geodesic distance, in any pose.
static void find_twin(candidate *ends, size_t count, float size, candidate *own) {
    own->dissimilarity = own->uniqueness = INFINITY;
    for (const candidate *other = ends; other < ends + count; other++) {
        float sum = 0;
        for (int step = 0; step < STEPS; step++)
            sum += fabsf(own->within[step] - other->within[step]) / STEPS;
        if (own->distances[other->surfel] > 1.6F * HEAD * size)
            own->uniqueness = glm_min(own->uniqueness, sum);
        if (other == own || sum >= own->dissimilarity) continue;
        own->dissimilarity = sum;
        own->twin = (uint32_t)(other - ends);
    }
}

static bool is_limb(const candidate *end) {
    return end->uniqueness < UNLIKE / 2;
}

// A rump is as bulky as a head, but it has no ears, and no neck between it and the legs.
static float head_score(const candidate *ends, size_t count, float size, const candidate *own) {
    float neck = 1, ears = 1;
    for (const candidate *end = ends; end < ends + count; end++) {
        const float distance = own->distances[end->surfel] / size;
        if (is_limb(end) && end->persistence > CLEARLY) neck = glm_min(neck, distance / NECK);
        if (!is_limb(end) && end->persistence < CLEARLY && end != own && distance < 1.4F * HEAD)
            ears = 1.4F;
    }
    return own->bulk * ears * glm_max(neck * neck * neck, 0.2F) *
           sqrtf(glm_min(own->persistence / CLEARLY, 1));
}

// Both are on the head, or they are about as far from it.
static bool are_mirrored(const candidate *ends, const candidate *end, const candidate *head,
                         float size) {
    const candidate *twin = &ends[end->twin];
    const float one = head->distances[end->surfel], other = head->distances[twin->surfel];
    return end->dissimilarity < UNLIKE / 2 && &ends[twin->twin] == end &&
           (glm_max(one, other) < 1.6F * HEAD * size || fabsf(one - other) < HEAD / 3 * size);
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
            if (are_mirrored(ends, end, head, size))
                lopsided = glm_max(lopsided, fabsf(end->distances[i] - twin->distances[i]));
        }
        const float score = far / glm_max(far_count, 1) - lopsided;
        if (score > best) best = score, source = i;
    }
    return source;
}

static ss_status add_candidate(ss_job *job, ss_arena *arena, const ss_body *body, float size,
                               ss_peak peak, candidate *ends, size_t *count) {
    if (*count == MAX_CANDIDATES) return SS_OK;
    for (size_t k = 0; k < *count; k++)
        if (ends[k].distances[peak.surfel] < HEAD / 3 * size) return SS_OK;
    candidate *end = &ends[(*count)++];
    end->surfel = peak.surfel;
    end->persistence = peak.persistence / size;
    return ss_distances_from(job, arena, body, peak.surfel, &end->distances);
}

// Ends are sought from both ends of the longest path, since each hides those that are near it.
ss_status ss_guess_head(ss_job *job, ss_arena *arena, const ss_body *body, uint32_t *head) {
    ss_extremities there, back;
    float *distances;
    uint32_t far = 0;
    SS_TRY(ss_distances_from(job, arena, body, 0, &distances));
    for (uint32_t i = 0; i < body->count; i++)
        if (distances[i] > distances[far]) far = i;
    SS_TRY(ss_find_peaks(job, arena, body, far, STANDS_OUT, &there));
    SS_TRY(ss_find_peaks(job, arena, body, there.ends[0].surfel, STANDS_OUT, &back));
    const float size = back.size;
    *head = there.source;
    if (!(size > 0)) return SS_OK;

    candidate ends[MAX_CANDIDATES] = {
        {.surfel = there.source, .distances = there.distances, .persistence = 1},
        {.surfel = back.source, .distances = back.distances, .persistence = 1}};
    size_t count = 2;
    for (size_t k = 1; k < SS_MAX_PEAKS; k++) {
        if (k < there.count)
            SS_TRY(add_candidate(job, arena, body, size, there.ends[k], ends, &count));
        if (k < back.count)
            SS_TRY(add_candidate(job, arena, body, size, back.ends[k], ends, &count));
    }
    for (size_t k = 0; k < count; k++)
        measure(body, size, &ends[k]);
    for (size_t k = 0; k < count; k++)
        find_twin(ends, count, size, &ends[k]);
    const candidate *best = ends;
    for (const candidate *own = ends; own < ends + count; own++)
        if (head_score(ends, count, size, own) > head_score(ends, count, size, best)) best = own;
    // With fewer ends, or with no clear and single one, twins say nothing of where the middle is.
    const bool stays = count < 4 || is_limb(best) || best->persistence < CLEARLY;
    *head = stays ? best->surfel : find_source(body, ends, count, best, size);
    return SS_OK;
}
