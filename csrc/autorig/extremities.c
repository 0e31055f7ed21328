// Extremities are the persistent maxima of the geodesic distance from the source.
#include "autorig/extremities.h"

#include "base/sort.h"
#include "geometry/sets.h"

// Shares of the size. A limb stands out by more than the first, and fingers do not. Where its twin
// does so, the second is enough.
static const float LIMB = 0.045F, TWIN_LIMB = 0.015F;
// The area near the end of a limb, as a share of a flat disc's.
static const float BLUNTEST = 0.76F;
static const float CLICK = 0.03F, NEAR = 0.15F;

static void note_peak(ss_extremities *found, ss_peak peak) {
    size_t place = found->count;
    for (; place > 0 && found->ends[place - 1].persistence < peak.persistence; place--)
        found->ends[place] = found->ends[place - 1];
    found->ends[place] = peak;
    found->count += found->count < SS_MAX_PEAKS;
}

ss_status ss_find_peaks(ss_job *job, ss_arena *arena, const ss_body *body, uint32_t source,
                        float share, ss_extremities *found) {
    *found = (ss_extremities){.source = source};
    SS_TRY(ss_distances_from(job, arena, body, source, &found->distances));
    const float *distances = found->distances;
    ss_keyed *sorted;
    uint32_t *ranks, *sets; // sets are by rank, so the root of each is its peak
    SS_ALLOC(arena, sorted, body->count);
    SS_ALLOC(arena, ranks, body->count);
    SS_TRY(ss_sets_new(arena, body->count, &sets));
    for (uint32_t i = 0; i < body->count; i++)
        sorted[i] = (ss_keyed){~ss_float_bits(distances[i]), i};
    SS_TRY(ss_sort_keyed(sorted, body->count));
    for (uint32_t rank = 0; rank < body->count; rank++)
        ranks[sorted[rank].value] = rank;
    found->size = distances[sorted[0].value];
    note_peak(found, (ss_peak){sorted[0].value, found->size});
    for (uint32_t rank = 0; rank < body->count; rank++) {
        const uint32_t pass = sorted[rank].value;
        uint32_t own = rank;
        for (size_t arc = body->graph.starts[pass]; arc < body->graph.starts[pass + 1]; arc++) {
            const uint32_t neighbor = ranks[body->graph.arcs[arc].to];
            const uint32_t other = neighbor < rank ? ss_sets_find(sets, neighbor) : own;
            if (other == own) continue;
            const uint32_t lower = other > own ? other : own, peak = sorted[lower].value;
            own = sets[lower] = other > own ? own : other;
            const float persistence = distances[peak] - distances[pass];
            if (persistence >= share * found->size) note_peak(found, (ss_peak){peak, persistence});
        }
    }
    return SS_OK;
}

// Distance also peaks where paths meet behind a round rump, but the surface there is nearly flat.
static bool sticks_out(const ss_body *body, uint32_t peak, float radius, float *distances) {
    ss_dijkstra_from(body, peak, radius, distances);
    float area = 0;
    for (size_t i = 0; i < body->count; i++)
        if (distances[i] < INFINITY) area += body->areas[i];
    return area < BLUNTEST * GLM_PIf * radius * radius;
}

static ss_status keep_limbs(ss_arena *arena, const ss_body *body, ss_extremities *found) {
    float *around;
    SS_ALLOC(arena, around, body->count);
    size_t kept = 0;
    for (size_t k = 0; k < found->count; k++) {
        const ss_peak peak = found->ends[k];
        if (!sticks_out(body, peak.surfel, NEAR * found->size, around)) continue;
        bool has_twin = false, is_alone = true;
        for (const ss_peak *limb = found->ends; limb < found->ends + kept; limb++) {
            has_twin |= fabsf(found->distances[peak.surfel] - found->distances[limb->surfel]) <
                        CLICK * found->size;
            is_alone &= around[limb->surfel] == INFINITY;
        }
        if (peak.persistence >= LIMB * found->size || (has_twin && is_alone))
            found->ends[kept++] = peak;
    }
    found->count = kept ? kept : 1;
    return SS_OK;
}

size_t ss_nearest_end(const ss_body *body, const ss_extremities *found, vec3s place) {
    size_t nearest = 0;
    for (size_t k = 1; k < found->count; k++)
        if (v3_distance2(body->positions[found->ends[k].surfel], place) <
            v3_distance2(body->positions[found->ends[nearest].surfel], place))
            nearest = k;
    return nearest;
}

static ss_status remove_ends(ss_job *job, const ss_body *body, const ss_autorig_input *input,
                             ss_extremities *found) {
    bool is_removed[SS_MAX_ENDS] = {0};
    for (size_t k = 0; k < input->removed_count; k++) {
        const vec3s place = ss_to_body(body, input->removed[k]);
        const size_t nearest = ss_nearest_end(body, found, place);
        is_removed[nearest] = true;
        if (v3_distance(place, body->positions[found->ends[nearest].surfel]) > NEAR * found->size)
            return SS_FAIL(job, SS_BAD_INPUT,
                           "remove[%zu] is near no extremity; give the place of one that was found",
                           k);
    }
    size_t kept = 0;
    for (size_t k = 0; k < found->count; k++)
        if (!is_removed[k]) found->ends[kept++] = found->ends[k];
    found->count = kept;
    return SS_OK;
}

// A click near the end of an ear means its very end. One on a slope stays where it is.
static uint32_t climb(const ss_body *body, const ss_extremities *found, uint32_t start) {
    const float *distances = found->distances;
    for (uint32_t at = start; distances[at] - distances[start] < CLICK * found->size;) {
        const uint32_t from = at;
        for (size_t arc = body->graph.starts[from]; arc < body->graph.starts[from + 1]; arc++)
            if (distances[body->graph.arcs[arc].to] > distances[at]) at = body->graph.arcs[arc].to;
        if (at == from) return at;
    }
    return start;
}

ss_status ss_add_extremities(ss_job *job, ss_arena *arena, const ss_body *body,
                             const ss_autorig_input *input, ss_extremities *found, bool *is_known) {
    float *around;
    SS_ALLOC(arena, around, body->count);
    for (size_t k = 0; k < input->added_count; k++) {
        const vec3s place = ss_to_body(body, input->added[k]);
        const uint32_t nearest = ss_nearest_surfel(body, place), end = climb(body, found, nearest);
        if (v3_distance(place, body->positions[nearest]) > NEAR * found->size)
            return SS_FAIL(job, SS_BAD_INPUT,
                           "add[%zu] is far from the model; give a place on its surface", k);
        if (found->distances[end] < CLICK * found->size)
            return SS_FAIL(job, SS_BAD_INPUT,
                           "add[%zu] is where the head is; give another place for one of them", k);
        ss_dijkstra_from(body, end, glm_max(CLICK * found->size, 2), around);
        is_known[k] = false;
        for (size_t e = 0; e < found->count; e++)
            is_known[k] |= around[found->ends[e].surfel] < INFINITY;
        if (!is_known[k]) found->ends[found->count++] = (ss_peak){end, LIMB * found->size};
    }
    return SS_OK;
}

ss_status ss_find_extremities(ss_job *job, ss_arena *arena, const ss_body *body,
                              const ss_autorig_input *input, ss_extremities *found) {
    uint32_t head;
    if (input->head)
        head = ss_nearest_surfel(body, ss_to_body(body, *input->head));
    else
        SS_TRY(ss_guess_head(job, arena, body, &head));
    SS_TRY(ss_find_peaks(job, arena, body, head, TWIN_LIMB, found));
    SS_TRY(keep_limbs(arena, body, found));
    if (input->head &&
        v3_distance(ss_to_body(body, *input->head), body->positions[head]) > NEAR * found->size)
        return SS_FAIL(job, SS_BAD_INPUT,
                       "head is far from the model; give a place on its surface");
    SS_TRY(remove_ends(job, body, input, found));
    if (!found->count && !input->added_count)
        return SS_FAIL(job, SS_BAD_INPUT, "no extremity is left to rig; remove fewer, or add one");
    return SS_OK;
}
