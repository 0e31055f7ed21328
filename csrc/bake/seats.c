#include "bake/seats.h"

#include "bake/membrane.h"
#include "base/parallel.h"
#include "geometry/projection.h"
#include "geometry/shares.h"

#include <string.h>

enum { GRAIN = 8192 };

typedef struct {
    const ss_seating *seating;
    const ss_seats *seats;
    const ss_surface *surface;
    const ss_samples *samples;
    int32_t *labels;
    const ss_rig *rig;
} seater;

static ss_status begin_seats(ss_job *job, ss_arena *arena, const ss_seating *seating, size_t count,
                             ss_seats *seats) {
    if (seating->block_count > SS_MAX_BLOCKS)
        return SS_FAIL(job, SS_PAST_LIMIT, "the skeleton has more joints than the limit of %d",
                       SS_MAX_BLOCKS);
    if (!ss_weight_table_is_sound(&seating->table, seating->block_count))
        return SS_FAIL(job, SS_BAD_INPUT, "a vertex has no weight, or one of a missing joint");
    seats->count = count;
    SS_ALLOC(arena, seats->corners, 3 * count);
    SS_ALLOC(arena, seats->weights, count);
    return SS_OK;
}

ss_status ss_seat_points(ss_job *job, ss_arena *arena, const ss_seating *seating,
                         const vec3s *points, size_t count, ss_seats *seats) {
    SS_TRY(begin_seats(job, arena, seating, count, seats));
    int32_t *found;
    SS_ALLOC(arena, found, count);
    const ss_nearest_input input = {seating->table.point_count,
                                    (const float *)seating->vertices,
                                    seating->triangle_count,
                                    seating->triangles,
                                    count,
                                    (const float *)points};
    SS_TRY(ss_nearest_on_mesh(job, &input, found, (float *)seats->weights));
    SS_TRY(ss_project_along_normals(job, &input, found, (float *)seats->weights));
    for (size_t i = 0; i < count; i++)
        memcpy(seats->corners + 3 * i, seating->triangles + 3 * (size_t)found[i],
               sizeof(uint32_t[3]));
    ss_arena_release(arena, found);
    return SS_OK;
}

static void seat_on_own_triangles(void *context, size_t begin, size_t end) {
    const seater *task = context;
    for (size_t i = begin; i < end; i++) {
        const size_t first = 3 * (size_t)task->samples->triangles[i];
        for (size_t k = 0; k < 3; k++)
            task->seats->corners[3 * i + k] =
                task->surface->source->faces[ss_source_corner(task->surface, first + k)];
        const vec2s at = task->samples->weights[i];
        task->seats->weights[i] = (vec3s){{1 - at.x - at.y, at.x, at.y}};
    }
}

ss_status ss_seat_samples(ss_job *job, ss_arena *arena, const ss_seating *seating,
                          const ss_surface *surface, const ss_samples *samples, ss_seats *seats) {
    if (seating->vertices) {
        vec3s *points;
        SS_ALLOC(arena, points, samples->count);
        for (size_t i = 0; i < samples->count; i++)
            points[i] = ss_from_grid(surface, samples->spacing, samples->positions[i]);
        SS_TRY(ss_seat_points(job, arena, seating, points, samples->count, seats));
        ss_arena_release(arena, points);
        const ss_standoff model = {ss_ground_of(samples), samples->spacing, samples->normals, {0}};
        return ss_mend_seats(job, arena, seating, &model, seats);
    }
    if (seating->table.point_count != surface->source->vertex_count)
        return SS_FAIL(job, SS_BAD_INPUT, "the skin has weights for %zu vertices, and the mesh %zu",
                       seating->table.point_count, surface->source->vertex_count);
    SS_TRY(begin_seats(job, arena, seating, samples->count, seats));
    return ss_parallel_job(job, samples->count, GRAIN, seat_on_own_triangles,
                           &(seater){.seats = seats, .surface = surface, .samples = samples});
}

static int32_t sole_block(const ss_weight_table *table, uint32_t vertex) {
    const uint32_t first = table->starts[vertex];
    return table->starts[vertex + 1] == first + 1 ? (int32_t)table->blocks[first] : SS_SOFT;
}

static void label_range(void *context, size_t begin, size_t end) {
    const seater *task = context;
    const ss_weight_table *table = &task->seating->table;
    for (size_t i = begin; i < end; i++) {
        if (task->seats->trust) {
            const bool is_shared = task->seats->mended_weights[SS_INFLUENCES * i + 1] > 0;
            task->labels[i] = is_shared ? SS_SOFT : task->seats->mended_blocks[SS_INFLUENCES * i];
            continue;
        }
        const uint32_t *corners = task->seats->corners + 3 * i;
        const int32_t block = sole_block(table, corners[0]);
        const bool is_owned =
            block == sole_block(table, corners[1]) && block == sole_block(table, corners[2]);
        task->labels[i] = is_owned ? block : SS_SOFT;
    }
}

ss_status ss_label_seats(ss_job *job, ss_arena *arena, const ss_seating *seating,
                         const ss_seats *seats, ss_blocks *blocks) {
    *blocks = (ss_blocks){.count = seating->block_count};
    SS_ALLOC(arena, blocks->labels, seats->count);
    SS_ALLOC(arena, blocks->blocks, blocks->count);
    SS_ALLOC(arena, blocks->ids, blocks->count);
    for (size_t b = 0; b < blocks->count; b++)
        blocks->ids[b] = (int32_t)b;
    return ss_parallel_job(job, seats->count, GRAIN, label_range,
                           &(seater){.seating = seating, .seats = seats, .labels = blocks->labels});
}

void ss_weights_at_seat(const ss_seating *seating, const ss_seats *seats, size_t sample,
                        int32_t *blocks, float *weights) {
    const ss_weight_table *table = &seating->table;
    ss_tally tally;
    tally.count = 0;
    for (size_t corner = 0; corner < 3; corner++) {
        const uint32_t *starts = table->starts + seats->corners[3 * sample + corner];
        // The small addition leaves a weight wherever the seat is.
        const float share = fmaxf(seats->weights[sample].raw[corner], 0) + 1e-9F;
        for (size_t k = starts[0]; k < starts[1] && k - starts[0] < SS_SHARES; k++)
            ss_tally_add(&tally, (int32_t)table->blocks[k], share * table->weights[k]);
    }
    ss_tally_take(&tally, SS_INFLUENCES, blocks, weights);
}

static void weigh_range(void *context, size_t begin, size_t end) {
    const seater *task = context;
    const ss_seats *seats = task->seats;
    const ss_rig *rig = task->rig;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const size_t sample = rig->sample_of[surfel];
        int32_t *blocks = rig->weight_blocks + SS_INFLUENCES * surfel;
        float *weights = rig->weights + SS_INFLUENCES * surfel;
        if (seats->trust) {
            memcpy(blocks, seats->mended_blocks + SS_INFLUENCES * sample,
                   sizeof(int32_t[SS_INFLUENCES]));
            memcpy(weights, seats->mended_weights + SS_INFLUENCES * sample,
                   sizeof(float[SS_INFLUENCES]));
        } else {
            ss_weights_at_seat(task->seating, seats, sample, blocks, weights);
        }
        if (!rig->riding_count) continue;
        const vec3s shares =
            v3_scale(seats->weights[sample], seats->trust ? seats->trust[sample] : 1);
        memcpy(rig->cage_corners + 3 * surfel, seats->corners + 3 * sample, sizeof(uint32_t[3]));
        memcpy(rig->cage_weights + 3 * surfel, shares.raw, sizeof shares.raw);
    }
}

static ss_status centre_empty_blocks(ss_arena *scratch, const ss_rig *rig) {
    double(*sums)[4];
    SS_ALLOC(scratch, sums, rig->blocks->count);
    for (size_t k = 0; k < SS_INFLUENCES * rig->soft_count; k++) {
        const vec4s at = glms_vec4(rig->positions[k / SS_INFLUENCES], 1);
        for (int axis = 0; axis < 4; axis++)
            sums[rig->weight_blocks[k]][axis] += rig->weights[k] * at.raw[axis];
    }
    for (size_t b = 0; b < rig->blocks->count; b++)
        for (int axis = 0; axis < 3; axis++)
            if (isnan(rig->centers[b].raw[axis]))
                rig->centers[b].raw[axis] = (float)(sums[b][axis] / sums[b][3]);
    return SS_OK;
}

ss_status ss_weigh_seats(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_seating *seating,
                         const ss_seats *seats, const ss_bond *bonds, size_t bond_count,
                         ss_rig *rig) {
    const size_t soft = rig->soft_count;
    rig->riding_count = bonds ? 0 : soft;
    SS_ALLOC(arena, rig->weights, SS_INFLUENCES * soft);
    SS_ALLOC(arena, rig->weight_blocks, SS_INFLUENCES * soft);
    SS_ALLOC(arena, rig->cage_corners, 3 * rig->riding_count);
    SS_ALLOC(arena, rig->cage_weights, 3 * rig->riding_count);
    SS_TRY(ss_parallel_job(job, soft, GRAIN, weigh_range,
                           &(seater){.seating = seating, .seats = seats, .rig = rig}));
    SS_TRY(centre_empty_blocks(scratch, rig));

    ss_membrane membrane = {.bonds = bonds, .bond_count = bond_count};
    uint32_t *strongest;
    SS_ALLOC(scratch, membrane.stand_ins, soft);
    SS_ALLOC(scratch, strongest, soft);
    for (size_t surfel = 0; surfel < soft; surfel++) {
        membrane.stand_ins[surfel] = (uint32_t)surfel;
        strongest[surfel] = (uint32_t)rig->weight_blocks[SS_INFLUENCES * surfel];
    }
    return ss_find_neighbors(arena, scratch, &membrane, strongest, rig);
}
