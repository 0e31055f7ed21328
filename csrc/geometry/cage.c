// Solves for the control points of an interpolating Catmull-Clark surface, by Richardson iteration.
#include "geometry/cage.h"

#include <string.h>

// On a grid the limit table's eigenvalues lie between 1/9 and 1, so each step at this rate leaves
// 0.8 of the error. A fixed count keeps the result linear in the targets, and so free of jumps.
enum { STEPS = 48 };
static const float RATE = 1.8F;

ss_status ss_cage_from_controls(ss_job *job, ss_arena *arena, const ss_polygons *control,
                                ss_scheme scheme, int rounds, ss_cage *cage) {
    *cage = (ss_cage){.point_count = control->vertex_count};
    SS_TRY(ss_subdivision_build(job, arena, control, scheme, rounds, &cage->subdivision));
    SS_ALLOC(arena, cage->controls, cage->point_count);
    SS_ALLOC(arena, cage->refined, cage->subdivision.refined.vertex_count);
    SS_ALLOC(arena, cage->scratch, cage->subdivision.refined.vertex_count);
    return SS_OK;
}

ss_status ss_cage_build(ss_job *job, ss_arena *arena, size_t point_count, const uint32_t *quads,
                        size_t quad_count, int rounds, ss_cage *cage) {
    uint32_t *starts;
    SS_ALLOC(arena, starts, quad_count + 1);
    for (size_t quad = 0; quad <= quad_count; quad++)
        starts[quad] = (uint32_t)(4 * quad);
    const ss_polygons control = {point_count, quad_count, starts, quads};
    SS_TRY(ss_cage_from_controls(job, arena, &control, SS_CATMULL_CLARK, rounds, cage));
    SS_TRY(ss_subdivision_limit(job, arena, &control, &cage->limit));
    SS_ALLOC(arena, cage->targets, point_count);
    SS_ALLOC(arena, cage->reached, point_count);
    return SS_OK;
}

void ss_cage_solve(const ss_cage *cage) {
    const float *targets = (const float *)cage->targets;
    float *controls = (float *)cage->controls, *reached = (float *)cage->reached;
    memcpy(controls, targets, cage->point_count * sizeof(ss_cage_point));
    for (int step = 0; step < STEPS; step++) {
        ss_stencils_apply(&cage->limit, SS_CAGE_WIDTH, controls, reached);
        for (size_t i = 0; i < SS_CAGE_WIDTH * cage->point_count; i++)
            controls[i] += RATE * (targets[i] - reached[i]);
    }
}

void ss_cage_refine(const ss_cage *cage) {
    ss_subdivision_refine(&cage->subdivision, SS_CAGE_WIDTH, (const float *)cage->controls,
                          (float *)cage->refined, (float *)cage->scratch);
}
