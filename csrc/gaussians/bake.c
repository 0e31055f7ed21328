// Runs the steps of the Gaussians' bake in order.
#include "gaussians/bake.h"

#include "base/parallel.h"

#include <float.h>

// Trained Gaussians come in clumps, which fewer neighbours would leave as islands.
enum { NEIGHBORS = 14, FITS = 3, GRAIN = 4096 };

// In spacings, the reach of a row from which on its point is taken for a floater.
static const float FLOATING = 32;
// A Gaussian is heaped if it is this many times as long as its row reaches.
static const float HEAPED = 8;
// The distance to the furthest neighbour on a surface, in spacings.
static const float USUAL_REACH = 3;

typedef struct {
    ss_gaussian_bake bake;
    ss_transfer transfer;
    float spacing; // in the cloud's units
    float *masses;
    size_t *first_edges; // for each range of points, and one more
    ss_graph_edge *edges;
    ss_local_field *soft_fields;
    ss_baked_field *fields;
} assembly;

// The cloud's unit, unless heaped Gaussians are so many that they have set it.
static ss_status find_spacing(ss_arena *scratch, assembly *line) {
    const ss_cloud *cloud = &line->bake.cloud;
    bool *is_heaped;
    SS_ALLOC(scratch, is_heaped, cloud->count);
    for (size_t point = 0; point < cloud->count; point++)
        is_heaped[point] = cloud->follows[point] ||
                           glms_vec3_max(line->bake.input->scales[cloud->sources[point]]) >
                               HEAPED * ss_cloud_reach(cloud, point) * cloud->unit;
    const float reach =
        ss_rough_quantile(is_heaped, cloud->count, cloud->distances + cloud->k - 1, cloud->k, 0.5F);
    line->spacing = reach > 3 * USUAL_REACH ? reach / USUAL_REACH : 1;
    line->bake.baked->spacing = line->spacing * cloud->unit;
    return SS_OK;
}

// A block's centre is that of its surface. Floaters, which have the most room, count the least,
// and duplicates next to nothing.
static void weigh_points(void *context, size_t begin, size_t end) {
    const assembly *line = context;
    const ss_cloud *cloud = &line->bake.cloud;
    for (size_t point = begin; point < end; point++) {
        const double area = glm_pow2(ss_cloud_reach(cloud, point) / (FLOATING * line->spacing));
        const double opacity = line->bake.input->opacity[cloud->sources[point]] + 0.01;
        line->masses[point] =
            (float)(opacity * area / (1 + area * area) * (cloud->follows[point] ? 1e-9 : 1));
    }
}

static void make_discs(void *context, size_t begin, size_t end) {
    const ss_gaussian_bake *bake = context;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const size_t row = bake->cloud.sources[bake->baked->structure.sample_of[surfel]];
        const vec3s scales = bake->input->scales[row];
        bake->baked->normals[surfel] = ss_gaussian_normal(bake->input->rotations + 4 * row, scales);
        bake->baked->radii[surfel] = glm_clamp(2 * glms_vec3_max(scales), FLT_MIN, FLT_MAX);
    }
}

// Counts the edges of a range, or lists them once there is room. A floater's are weak, since their
// other ends do not count it as a neighbour. A duplicate is joined only to its site, or many of
// them would tie the site's neighbours together.
static void list_edges(void *context, size_t begin, size_t end) {
    const assembly *line = context;
    const ss_cloud *cloud = &line->bake.cloud;
    const int32_t *labels = line->bake.baked->blocks.labels;
    const uint32_t *surfel_of = line->bake.baked->structure.surfel_of;
    size_t count = 0;
    for (uint32_t point = (uint32_t)begin; point < end; point++) {
        const uint32_t *row = ss_cloud_row(cloud, point);
        for (size_t k = 0; k < (cloud->follows[point] ? 1 : cloud->k); k++) {
            if (row[k] == point || (labels[point] >= 0 && labels[row[k]] == labels[point]))
                continue;
            if (line->edges) {
                const float near =
                    ss_cloud_reach(cloud, row[k]) / (ss_cloud_distances(cloud, point)[k] + 1e-20F);
                line->edges[line->first_edges[begin / GRAIN] + count] = (ss_graph_edge){
                    {surfel_of[point], surfel_of[row[k]]},
                    ss_closeness(&line->bake, point, k) * glm_pow2(glm_clamp(near, 0.01F, 1))};
            }
            count++;
        }
    }
    if (!line->edges) line->first_edges[begin / GRAIN + 1] = count;
}

static ss_status solve_weights(ss_job *job, ss_arena *arena, ss_arena *scratch, assembly *line) {
    ss_structure *structure = &line->bake.baked->structure;
    const size_t ranges = ss_range_count(structure->count, GRAIN);
    SS_ALLOC(scratch, line->first_edges, ranges + 1);
    SS_TRY(ss_parallel_job(job, structure->count, GRAIN, list_edges, line));
    const size_t count = ss_running_sum(line->first_edges, ranges);
    SS_ALLOC(scratch, line->edges, count);
    SS_TRY(ss_parallel_job(job, structure->count, GRAIN, list_edges, line));
    structure->raw_weights = true;
    if (!line->transfer.count)
        return ss_find_weights(job, arena, scratch, line->edges, count, structure);
    SS_TRY(ss_weights_from_transfer(job, arena, scratch, &line->bake.input->points.weighted,
                                    &line->transfer, line->edges, count, structure));
    // A cage's weights are smooth already, so this undoes the easing that is to come.
    for (size_t k = 0; k < SS_INFLUENCES * structure->soft_count; k++)
        if (structure->blend.weights[k] > 0)
            structure->blend.weights[k] =
                0.5F - sinf(asinf(glm_clamp(1 - 2 * structure->blend.weights[k], -1, 1)) / 3);
    return SS_OK;
}

static void fit_soft(void *context, size_t begin, size_t end) {
    const assembly *line = context;
    for (size_t surfel = begin; surfel < end; surfel++)
        line->soft_fields[surfel] =
            ss_fit_field(&line->bake, line->bake.baked->structure.sample_of[surfel]);
}

static void swap_places(ss_local_field *field, int a, int b) {
    const ss_local_field old = *field;
    field->blocks[a] = old.blocks[b], field->blocks[b] = old.blocks[a];
    field->levels[a] = old.levels[b], field->levels[b] = old.levels[a];
    field->slopes[a] = old.slopes[b], field->slopes[b] = old.slopes[a];
}

// Puts the strongest first, and makes the levels the structure's blend weights.
static void adopt_levels(void *context, size_t begin, size_t end) {
    const assembly *line = context;
    const ss_structure *structure = &line->bake.baked->structure;
    for (size_t surfel = begin; surfel < end; surfel++) {
        ss_local_field *field = &line->soft_fields[surfel];
        for (int k = 1; k < SS_FIELD_BLOCKS; k++)
            for (int j = k; j > 0 && field->levels[j] > field->levels[j - 1]; j--)
                swap_places(field, j, j - 1);
        field->levels[0] = glm_max(field->levels[0], 0.05F);
        float weights[SS_FIELD_BLOCKS], total = 0;
        for (int k = 0; k < SS_FIELD_BLOCKS; k++)
            total += weights[k] =
                structure->raw_weights ? glm_clamp_zo(field->levels[k]) : ss_ease(field->levels[k]);
        for (size_t k = 0; k < SS_FIELD_BLOCKS; k++) {
            structure->blend.blocks[SS_INFLUENCES * surfel + k] = field->blocks[k];
            structure->blend.weights[SS_INFLUENCES * surfel + k] = weights[k] / total;
        }
    }
}

static ss_status find_fields(ss_job *job, ss_arena *arena, ss_arena *scratch, assembly *line) {
    ss_structure *structure = &line->bake.baked->structure;
    ss_baked_field *fields = line->fields;
    ss_local_field *rim_fields;
    const size_t soft = structure->soft_count;
    SS_ALLOC(scratch, line->soft_fields, soft);
    for (int fit = 1; fit <= FITS; fit++) {
        SS_TRY(ss_parallel_job(job, soft, GRAIN, fit_soft, line));
        if (fit == FITS) {
            SS_TRY(ss_find_rims(job, arena, scratch, &line->bake, fields, &rim_fields));
            structure->raw_weights = false;
        }
        SS_TRY(ss_parallel_job(job, soft, GRAIN, adopt_levels, line));
    }
    const size_t count = SS_FIELD_BLOCKS * (soft + fields->rim_count);
    SS_ALLOC(arena, fields->rim_blocks, SS_FIELD_BLOCKS * fields->rim_count);
    SS_ALLOC(arena, fields->levels, count);
    SS_ALLOC(arena, fields->slopes, count);
    for (size_t i = 0; i < count; i++) {
        const size_t node = i / SS_FIELD_BLOCKS, k = i % SS_FIELD_BLOCKS;
        const ss_local_field *field =
            node < soft ? &line->soft_fields[node] : &rim_fields[node - soft];
        fields->levels[i] = field->levels[k];
        fields->slopes[i] = v3_scale(field->slopes[k], (float)(1 / line->bake.cloud.unit));
        if (node >= soft) fields->rim_blocks[i - SS_FIELD_BLOCKS * soft] = field->blocks[k];
    }
    return SS_OK;
}

static ss_status run_line(ss_job *job, ss_arena *arena, assembly *line) {
    SS_SCRATCH(scratch);
    ss_gaussian_bake *bake = &line->bake;
    const ss_cloud_input *points = &bake->input->points;
    ss_cloud *cloud = &bake->cloud;
    ss_baked *baked = bake->baked;
    SS_TRY(ss_job_enter(job, "neighbours", 0));
    SS_TRY(ss_cloud_open(job, arena, points->positions, NULL, points->count, cloud));
    SS_TRY(ss_cloud_connect(job, arena, cloud, NEIGHBORS));
    SS_TRY(ss_job_enter(job, "blocks", 0.5));
    SS_TRY(ss_cloud_find_blocks(job, arena, cloud, points, NULL, &line->transfer, &baked->blocks));
    SS_TRY(find_spacing(scratch, line));
    SS_ALLOC(scratch, line->masses, cloud->count);
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, weigh_points, line));
    SS_TRY(ss_cloud_order(job, arena, cloud, line->masses, baked));
    SS_TRY(ss_cloud_find_cuts(job, arena, cloud, points, &line->transfer, baked, &bake->cuts));
    SS_ALLOC(arena, baked->normals, cloud->count);
    SS_ALLOC(arena, baked->radii, cloud->count);
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, make_discs, bake));
    SS_TRY(ss_job_enter(job, "weights", 0.6));
    SS_TRY(solve_weights(job, arena, scratch, line));
    ss_arena_free(scratch);
    SS_TRY(find_fields(job, arena, scratch, line));
    return ss_cloud_finish(job, arena, cloud, points, baked);
}

ss_status ss_bake_gaussians(ss_job *job, ss_arena *arena, const ss_gaussian_input *input,
                            ss_baked *baked, ss_baked_field *fields) {
    *baked = (ss_baked){0};
    *fields = (ss_baked_field){0};
    const ss_map *hardness = &input->points.hardness;
    if (!hardness->vertex_colors && !hardness->vertex_labels && !input->points.weighted.block_count)
        return SS_FAIL(job, SS_BAD_INPUT,
                       "hardness is needed: a colour or label for each Gaussian");
    return run_line(job, arena,
                    &(assembly){.bake = {.input = input, .baked = baked}, .fields = fields});
}
