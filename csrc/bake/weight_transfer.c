// Maps samples onto the weighted surface, and reads their blocks and weights there.
#include "bake/weight_transfer.h"

#include "bake/laplacian.h"
#include "bake/weight_inpainting.h"
#include "base/parallel.h"
#include "geometry/nearest.h"
#include "geometry/sparse_weights.h"

#include <string.h>

enum { GRAIN = 8192 };

typedef struct {
    const ss_weighted_surface *weighted;
    const ss_transfer *transfer;
    const ss_surface *surface;
    const ss_samples *samples;
    int32_t *labels;
    const ss_structure *structure;
} transfer_task;

static ss_status begin_transfer(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                size_t count, ss_transfer *transfer) {
    if (weighted->block_count > SS_MAX_BLOCKS)
        return SS_FAIL(job, SS_PAST_LIMIT, "the skeleton has more joints than the limit of %d",
                       SS_MAX_BLOCKS);
    if (!ss_weight_table_is_sound(&weighted->table, weighted->block_count))
        return SS_FAIL(job, SS_BAD_INPUT, "a vertex has no weight, or one of a missing joint");
    transfer->count = count;
    SS_ALLOC(arena, transfer->corners, 3 * count);
    SS_ALLOC(arena, transfer->weights, count);
    return SS_OK;
}

// Writes the SS_INFLUENCES strongest.
static void interpolate_weights(const ss_weighted_surface *weighted, const ss_transfer *transfer,
                                size_t sample, int32_t *blocks, float *weights) {
    const ss_weight_table *table = &weighted->table;
    ss_weight_sums sums;
    sums.count = 0;
    for (size_t corner = 0; corner < 3; corner++) {
        const uint32_t *starts = table->starts + transfer->corners[3 * sample + corner];
        // The small addition keeps the sum above zero at any barycentric coordinates.
        const float share = fmaxf(transfer->weights[sample].raw[corner], 0) + 1e-9F;
        for (size_t k = starts[0]; k < starts[1] && k - starts[0] < SS_SPARSE_WIDTH; k++)
            ss_add_weight(&sums, (int32_t)table->blocks[k], share * table->weights[k]);
    }
    ss_take_weights(&sums, SS_INFLUENCES, blocks, weights);
}

typedef struct {
    const ss_weighted_surface *weighted;
    const ss_transfer *transfer;
    const ss_transfer_target *target;
    const int32_t *triangles; // that the points were mapped to
    vec3s *closest;
    float *facings;
} matching;

static void read_matches(void *context, size_t begin, size_t end) {
    const matching *task = context;
    const ss_transfer *transfer = task->transfer;
    const vec3s *vertices = task->weighted->vertices, *normals = task->target->normals;
    for (size_t i = begin; i < end; i++) {
        uint32_t *corners = transfer->corners + 3 * i;
        memcpy(corners, task->weighted->triangles + 3 * (size_t)task->triangles[i],
               sizeof(uint32_t[3]));
        const vec3s a = vertices[corners[0]], b = vertices[corners[1]], c = vertices[corners[2]];
        const vec3s at = v3_barycentric(a, b, c, transfer->weights[i].y, transfer->weights[i].z);
        task->closest[i] = v3_scale(at, (float)(1 / task->target->unit));
        const vec3s across = v3_cross(v3_unit(v3_sub(b, a)), v3_unit(v3_sub(c, a)));
        task->facings[i] = normals ? v3_dot(v3_unit(across), normals[i]) : 1;
        interpolate_weights(task->weighted, transfer, i,
                            transfer->inpainted_blocks + SS_INFLUENCES * i,
                            transfer->inpainted_weights + SS_INFLUENCES * i);
    }
}

ss_status ss_transfer_to_points(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                const ss_transfer_target *target, ss_transfer *transfer) {
    SS_SCRATCH(scratch);
    const size_t count = target->graph.count;
    SS_TRY(begin_transfer(job, arena, weighted, count, transfer));
    int32_t *triangles;
    SS_ALLOC(scratch, triangles, count);
    const ss_nearest_input input = {weighted->table.point_count,
                                    weighted->vertices,
                                    weighted->triangle_count,
                                    weighted->triangles,
                                    count,
                                    target->points};
    SS_TRY(ss_nearest_on_mesh(job, &input, triangles, (float *)transfer->weights));
    SS_TRY(ss_project_along_normals(job, &input, triangles, (float *)transfer->weights));
    matching task = {weighted, transfer, target, triangles, NULL, NULL};
    SS_ALLOC(scratch, task.closest, count);
    SS_ALLOC(scratch, task.facings, count);
    SS_ALLOC(arena, transfer->inpainted_blocks, SS_INFLUENCES * count);
    SS_ALLOC(arena, transfer->inpainted_weights, SS_INFLUENCES * count);
    SS_ALLOC(arena, transfer->confidence, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, read_matches, &task));
    ss_arena_release(scratch, triangles);
    return ss_inpaint_weights(
        job, &(ss_inpainting){target->graph, target->normals, target->apart, task.closest,
                              task.facings, weighted->block_count, transfer->inpainted_blocks,
                              transfer->inpainted_weights, transfer->confidence});
}

static void use_own_triangles(void *context, size_t begin, size_t end) {
    const transfer_task *task = context;
    for (size_t i = begin; i < end; i++) {
        const size_t first = 3 * (size_t)task->samples->triangles[i];
        for (size_t k = 0; k < 3; k++)
            task->transfer->corners[3 * i + k] =
                task->surface->source->faces[ss_source_corner(task->surface, first + k)];
        const vec2s at = task->samples->weights[i];
        task->transfer->weights[i] = (vec3s){{1 - at.x - at.y, at.x, at.y}};
    }
}

ss_status ss_transfer_to_samples(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                 const ss_surface *surface, const ss_samples *samples,
                                 ss_transfer *transfer) {
    if (weighted->vertices) {
        SS_SCRATCH(scratch);
        vec3s *points;
        SS_ALLOC(scratch, points, samples->count);
        for (size_t i = 0; i < samples->count; i++)
            points[i] = ss_from_grid(surface, samples->spacing, samples->positions[i]);
        const ss_transfer_target target = {
            ss_graph_of_samples(samples), samples->spacing, points, samples->normals, {0}};
        return ss_transfer_to_points(job, arena, weighted, &target, transfer);
    }
    if (weighted->table.point_count != surface->source->vertex_count)
        return SS_FAIL(job, SS_BAD_INPUT, "the skin has weights for %zu vertices, and the mesh %zu",
                       weighted->table.point_count, surface->source->vertex_count);
    SS_TRY(begin_transfer(job, arena, weighted, samples->count, transfer));
    return ss_parallel_job(
        job, samples->count, GRAIN, use_own_triangles,
        &(transfer_task){.transfer = transfer, .surface = surface, .samples = samples});
}

static int32_t sole_block(const ss_weight_table *table, uint32_t vertex) {
    const uint32_t first = table->starts[vertex];
    return table->starts[vertex + 1] == first + 1 ? (int32_t)table->blocks[first] : SS_SOFT;
}

static void label_range(void *context, size_t begin, size_t end) {
    const transfer_task *task = context;
    const ss_weight_table *table = &task->weighted->table;
    for (size_t i = begin; i < end; i++) {
        if (task->transfer->confidence) {
            const bool is_shared = task->transfer->inpainted_weights[SS_INFLUENCES * i + 1] > 0;
            task->labels[i] =
                is_shared ? SS_SOFT : task->transfer->inpainted_blocks[SS_INFLUENCES * i];
            continue;
        }
        const uint32_t *corners = task->transfer->corners + 3 * i;
        const int32_t block = sole_block(table, corners[0]);
        const bool is_owned =
            block == sole_block(table, corners[1]) && block == sole_block(table, corners[2]);
        task->labels[i] = is_owned ? block : SS_SOFT;
    }
}

ss_status ss_blocks_from_transfer(ss_job *job, ss_arena *arena, const ss_weighted_surface *weighted,
                                  const ss_transfer *transfer, ss_blocks *blocks) {
    *blocks = (ss_blocks){.count = weighted->block_count};
    SS_ALLOC(arena, blocks->labels, transfer->count);
    SS_ALLOC(arena, blocks->blocks, blocks->count);
    SS_ALLOC(arena, blocks->ids, blocks->count);
    for (size_t b = 0; b < blocks->count; b++)
        blocks->ids[b] = (int32_t)b;
    return ss_parallel_job(
        job, transfer->count, GRAIN, label_range,
        &(transfer_task){.weighted = weighted, .transfer = transfer, .labels = blocks->labels});
}

static void weigh_range(void *context, size_t begin, size_t end) {
    const transfer_task *task = context;
    const ss_transfer *transfer = task->transfer;
    const ss_structure *structure = task->structure;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const size_t sample = structure->sample_of[surfel];
        int32_t *blocks = structure->blend.blocks + SS_INFLUENCES * surfel;
        float *weights = structure->blend.weights + SS_INFLUENCES * surfel;
        if (transfer->confidence) {
            memcpy(blocks, transfer->inpainted_blocks + SS_INFLUENCES * sample,
                   sizeof(int32_t[SS_INFLUENCES]));
            memcpy(weights, transfer->inpainted_weights + SS_INFLUENCES * sample,
                   sizeof(float[SS_INFLUENCES]));
        } else {
            interpolate_weights(task->weighted, transfer, sample, blocks, weights);
        }
        if (!structure->cage.count) continue;
        const vec3s shares = v3_scale(transfer->weights[sample],
                                      transfer->confidence ? transfer->confidence[sample] : 1);
        memcpy(structure->cage.corners + 3 * surfel, transfer->corners + 3 * sample,
               sizeof(uint32_t[3]));
        memcpy(structure->cage.weights + 3 * surfel, shares.raw, sizeof shares.raw);
    }
}

static ss_status centre_empty_blocks(ss_arena *scratch, const ss_structure *structure) {
    double(*sums)[4];
    SS_ALLOC(scratch, sums, structure->blocks->count);
    for (size_t k = 0; k < SS_INFLUENCES * structure->soft_count; k++) {
        const vec4s at = glms_vec4(structure->positions[k / SS_INFLUENCES], 1);
        for (int axis = 0; axis < 4; axis++)
            sums[structure->blend.blocks[k]][axis] += structure->blend.weights[k] * at.raw[axis];
    }
    for (size_t b = 0; b < structure->blocks->count; b++)
        for (int axis = 0; axis < 3; axis++)
            if (isnan(structure->centers[b].raw[axis]))
                structure->centers[b].raw[axis] = (float)(sums[b][axis] / sums[b][3]);
    return SS_OK;
}

ss_status ss_weights_from_transfer(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                   const ss_weighted_surface *weighted, const ss_transfer *transfer,
                                   const ss_graph_edge *edges, size_t edge_count,
                                   ss_structure *structure) {
    const size_t soft = structure->soft_count;
    structure->cage.count = edges ? 0 : soft;
    SS_ALLOC(arena, structure->blend.weights, SS_INFLUENCES * soft);
    SS_ALLOC(arena, structure->blend.blocks, SS_INFLUENCES * soft);
    SS_ALLOC(arena, structure->cage.corners, 3 * structure->cage.count);
    SS_ALLOC(arena, structure->cage.weights, 3 * structure->cage.count);
    SS_TRY(ss_parallel_job(
        job, soft, GRAIN, weigh_range,
        &(transfer_task){.weighted = weighted, .transfer = transfer, .structure = structure}));
    SS_TRY(centre_empty_blocks(scratch, structure));

    ss_laplacian laplacian = {.edges = edges, .edge_count = edge_count};
    uint32_t *strongest;
    SS_ALLOC(scratch, laplacian.proxies, soft);
    SS_ALLOC(scratch, strongest, soft);
    for (size_t surfel = 0; surfel < soft; surfel++) {
        laplacian.proxies[surfel] = (uint32_t)surfel;
        strongest[surfel] = (uint32_t)structure->blend.blocks[SS_INFLUENCES * surfel];
    }
    return ss_find_neighbors(arena, scratch, &laplacian, strongest, structure);
}
