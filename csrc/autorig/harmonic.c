// Laplace's equation, with the distances of the extremities from the source as boundary values.
//
// A limb whose distance is about the height of the body beside it would come out flat, and be lost.
// So each boundary is solved for by itself, and a value that is too low is raised before the sum.
#include "autorig/extremities.h"

#include <string.h>

enum { MAX_BOUNDARIES = SS_MAX_ENDS + 1, ROUNDS = 50 };
static const float HOLD = 2;
static const float SOURCE_CAP = 0.04F; // of the size
// The least that an extremity stands above the body, as a share of the size.
static const float RISE = 0.25F;
// This much of the distance orders the surfels where the function is flat.
static const float TILT = 0.005F;

// The extremities come first, and then the source. A lone point would make a spike.
static void mark_boundaries(const ss_body *body, const ss_extremities *found, uint8_t *boundaries) {
    const ss_graph *graph = &body->graph;
    memset(boundaries, UINT8_MAX, body->count);
    for (size_t i = 0; i < body->count; i++)
        if (found->distances[i] <= SOURCE_CAP * found->size) boundaries[i] = (uint8_t)found->count;
    for (size_t k = 0; k < found->count; k++) {
        const uint32_t end = found->ends[k].surfel;
        for (size_t arc = graph->starts[end]; arc < graph->starts[end + 1]; arc++)
            boundaries[graph->arcs[arc].to] = (uint8_t)k;
    }
    for (size_t k = 0; k < found->count; k++)
        boundaries[found->ends[k].surfel] = (uint8_t)k;
    for (size_t i = 0; i < body->count; i++)
        body->conductors.anchors[i] = boundaries[i] == UINT8_MAX ? 0 : HOLD;
}

static float share_of(ss_channels *const *solutions, size_t boundary, size_t surfel) {
    return glm_max(solutions[boundary / SS_CHANNELS][surfel][boundary % SS_CHANNELS], 0);
}

// With no boundary value, an extremity would take the weighted mean of the other boundaries'
// values.
static void choose_values(const ss_extremities *found, ss_channels *const *solutions,
                          float *values) {
    for (size_t k = 0; k < found->count; k++)
        values[k] = found->distances[found->ends[k].surfel];
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t k = 0; k < found->count; k++) {
            const ss_peak end = found->ends[k];
            float sum = 0, shares = 1e-20F;
            for (size_t other = 0; other <= found->count; other++) {
                const float share = other == k ? 0 : share_of(solutions, other, end.surfel);
                sum += share * values[other];
                shares += share;
            }
            values[k] = glm_max(values[k], sum / shares + RISE * found->size);
        }
    }
}

ss_status ss_solve_harmonic(ss_job *job, ss_arena *arena, const ss_body *body,
                            const ss_extremities *found, float **heights) {
    uint8_t *boundaries;
    ss_multigrid *solver;
    ss_channels *held, *solutions[MAX_BOUNDARIES / SS_CHANNELS + 1] = {0};
    SS_ALLOC(arena, boundaries, body->count);
    SS_ALLOC(arena, held, body->count);
    SS_ALLOC(arena, *heights, body->count);
    mark_boundaries(body, found, boundaries);
    SS_TRY(ss_multigrid_build(job, arena, &body->conductors, &solver));
    for (size_t batch = 0; batch <= found->count / SS_CHANNELS; batch++) {
        SS_ALLOC(arena, solutions[batch], body->count);
        memset(held, 0, body->count * sizeof *held);
        for (size_t i = 0; i < body->count; i++)
            if (boundaries[i] / SS_CHANNELS == batch) held[i][boundaries[i] % SS_CHANNELS] = HOLD;
        SS_TRY(ss_multigrid_solve(job, solver, held, solutions[batch]));
    }
    float values[MAX_BOUNDARIES] = {0};
    choose_values(found, solutions, values);
    for (size_t i = 0; i < body->count; i++) {
        (*heights)[i] = TILT * found->distances[i];
        for (size_t k = 0; k < found->count; k++)
            (*heights)[i] += values[k] * share_of(solutions, k, i);
    }
    return SS_OK;
}
