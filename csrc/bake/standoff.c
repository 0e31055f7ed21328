// Weights and labels for a model that stands off its seating, as a dense one does off its cage.
#include "bake/seats.h"

#include "bake/mending.h"
#include "base/parallel.h"

enum { GRAIN = 8192 };

typedef struct {
    const ss_seating *seating;
    const ss_seats *seats;
    const ss_standoff *model;
    vec3s *places;
    float *facings;
} weigher;

static void read_seats(void *context, size_t begin, size_t end) {
    const weigher *task = context;
    const ss_seats *seats = task->seats;
    const vec3s *vertices = task->seating->vertices, *normals = task->model->normals;
    for (size_t i = begin; i < end; i++) {
        const uint32_t *corners = seats->corners + 3 * i;
        const vec3s a = vertices[corners[0]], b = vertices[corners[1]], c = vertices[corners[2]];
        const vec3s seat = v3_barycentric(a, b, c, seats->weights[i].y, seats->weights[i].z);
        task->places[i] = v3_scale(seat, (float)(1 / task->model->unit));
        const vec3s across = v3_cross(v3_unit(v3_sub(b, a)), v3_unit(v3_sub(c, a)));
        task->facings[i] = normals ? v3_dot(v3_unit(across), normals[i]) : 1;
        ss_weights_at_seat(task->seating, seats, i, seats->mended_blocks + SS_INFLUENCES * i,
                           seats->mended_weights + SS_INFLUENCES * i);
    }
}

static ss_status mend(ss_job *job, ss_arena *scratch, weigher *task) {
    const ss_seats *seats = task->seats;
    const ss_standoff *model = task->model;
    SS_ALLOC(scratch, task->places, seats->count);
    SS_ALLOC(scratch, task->facings, seats->count);
    SS_TRY(ss_parallel_job(job, seats->count, GRAIN, read_seats, task));
    return ss_mend_weights(job, &(ss_mending){model->ground, model->normals, model->apart,
                                              task->places, task->facings,
                                              task->seating->block_count, seats->mended_blocks,
                                              seats->mended_weights, seats->trust});
}

ss_status ss_mend_seats(ss_job *job, ss_arena *arena, const ss_seating *seating,
                        const ss_standoff *model, ss_seats *seats) {
    SS_ALLOC(arena, seats->mended_blocks, SS_INFLUENCES * seats->count);
    SS_ALLOC(arena, seats->mended_weights, SS_INFLUENCES * seats->count);
    SS_ALLOC(arena, seats->trust, seats->count);
    ss_arena scratch = {0};
    const ss_status status =
        mend(job, &scratch, &(weigher){.seating = seating, .seats = seats, .model = model});
    ss_arena_free(&scratch);
    return status;
}
