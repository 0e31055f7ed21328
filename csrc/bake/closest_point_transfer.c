// Weights and labels for a model that stands off its seating, as a dense one does off its cage.
#include "bake/weight_transfer.h"

#include "bake/weight_inpainting.h"
#include "base/parallel.h"

enum { GRAIN = 8192 };

typedef struct {
    const ss_weighted_surface *weighted;
    const ss_transfer *transfer;
    const ss_transfer_target *target;
    vec3s *places;
    float *facings;
} weigher;

static void read_closest(void *context, size_t begin, size_t end) {
    const weigher *task = context;
    const ss_transfer *transfer = task->transfer;
    const vec3s *vertices = task->weighted->vertices, *normals = task->target->normals;
    for (size_t i = begin; i < end; i++) {
        const uint32_t *corners = transfer->corners + 3 * i;
        const vec3s a = vertices[corners[0]], b = vertices[corners[1]], c = vertices[corners[2]];
        const vec3s closest =
            v3_barycentric(a, b, c, transfer->weights[i].y, transfer->weights[i].z);
        task->places[i] = v3_scale(closest, (float)(1 / task->target->unit));
        const vec3s across = v3_cross(v3_unit(v3_sub(b, a)), v3_unit(v3_sub(c, a)));
        task->facings[i] = normals ? v3_dot(v3_unit(across), normals[i]) : 1;
        ss_interpolate_weights(task->weighted, transfer, i,
                               transfer->inpainted_blocks + SS_INFLUENCES * i,
                               transfer->inpainted_weights + SS_INFLUENCES * i);
    }
}

static ss_status inpaint(ss_job *job, ss_arena *scratch, weigher *task) {
    const ss_transfer *transfer = task->transfer;
    const ss_transfer_target *target = task->target;
    SS_ALLOC(scratch, task->places, transfer->count);
    SS_ALLOC(scratch, task->facings, transfer->count);
    SS_TRY(ss_parallel_job(job, transfer->count, GRAIN, read_closest, task));
    return ss_inpaint_weights(
        job,
        &(ss_inpainting){target->graph, target->normals, target->apart, task->places, task->facings,
                         task->weighted->block_count, transfer->inpainted_blocks,
                         transfer->inpainted_weights, transfer->confidence});
}

ss_status ss_inpaint_transfer(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                              const ss_transfer_target *target, ss_transfer *transfer) {
    SS_ALLOC(arena, transfer->inpainted_blocks, SS_INFLUENCES * transfer->count);
    SS_ALLOC(arena, transfer->inpainted_weights, SS_INFLUENCES * transfer->count);
    SS_ALLOC(arena, transfer->confidence, transfer->count);
    ss_arena scratch = {0};
    const ss_status status = inpaint(
        job, &scratch, &(weigher){.weighted = weighted, .transfer = transfer, .target = target});
    ss_arena_free(&scratch);
    return status;
}
