#include "draw/clusters.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "draw/disc_order.h"

enum { RANGE = 64 * SS_CLUSTER, FEWEST_TO_SORT = 1 << 13, SAMPLES = 1024 };
// Discs are sorted if this share of their clusters is over that share as wide as the whole.
static const float SCATTERED = 0.25F, WIDE = 0.25F;

typedef struct {
    ss_clustered *out;
    uint32_t last_placement;
    size_t *starts; // each range's first cluster
} clustering;

static size_t end_of_cluster(const ss_disc_arrays *arrays, size_t first, size_t end,
                             uint32_t last) {
    end = ss_least(end, (first / SS_CLUSTER + 1) * SS_CLUSTER);
    const size_t later = end - first - 1;
    if (!memcmp(arrays->generated + first, arrays->generated + first + 1, later) &&
        !(arrays->block &&
          memcmp(arrays->block + first, arrays->block + first + 1, later * sizeof(int32_t)) != 0))
        return end;
    size_t row = first + 1;
    while (row < end && ss_placement_of(arrays, row, last) == ss_placement_of(arrays, first, last))
        row++;
    return row;
}

static void count_clusters(void *context, size_t begin, size_t end) {
    const clustering *task = context;
    size_t count = 0;
    for (size_t row = begin; row < end; count++)
        row = end_of_cluster(&task->out->arrays, row, end, task->last_placement);
    task->starts[begin / RANGE + 1] = count;
}

// Another thread may have changed the arrays since they were counted, so the count is what holds.
static void bound_clusters(void *context, size_t begin, size_t end) {
    const clustering *task = context;
    const ss_disc_arrays *arrays = &task->out->arrays;
    size_t row = begin;
    for (size_t i = task->starts[begin / RANGE]; i < task->starts[begin / RANGE + 1]; i++) {
        const size_t first = ss_least(row, end - 1);
        row = end_of_cluster(arrays, first, end, task->last_placement);
        task->out->clusters[i] =
            (ss_cluster){ss_bound_discs(arrays->positions, arrays->radii, first, row),
                         (uint32_t)first, ss_placement_of(arrays, first, task->last_placement)};
    }
}

static ss_status make_clusters(ss_job *job, ss_arena *arena, uint32_t last, ss_clustered *out) {
    SS_SCRATCH(scratch);
    const size_t count = out->arrays.count, ranges = ss_range_count(count, RANGE);
    clustering task = {.out = out, .last_placement = last};
    SS_ALLOC(scratch, task.starts, ranges + 1);
    ss_parallel_for(count, RANGE, count_clusters, &task);
    out->cluster_count = ss_running_sum(task.starts, ranges);
    SS_ALLOC(arena, out->clusters, out->cluster_count + 1);
    out->clusters[out->cluster_count].first = (uint32_t)count;
    return ss_parallel_job(job, count, RANGE, bound_clusters, &task);
}

// The box of a sample of the discs, which few strays are in.
static ss_disc_bounds bulk_of(const ss_disc_arrays *arrays) {
    static const float no_radii[SAMPLES];
    vec3s sample[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        sample[i] = arrays->positions[i * (arrays->count / SAMPLES)];
    return ss_bound_discs(sample, no_radii, 0, SAMPLES);
}

static bool is_scattered(const ss_clustered *discs, float half_diagonal) {
    size_t wide = 0;
    for (size_t i = 0; i < discs->cluster_count; i++)
        wide += v3_length(discs->clusters[i].bounds.half_size) > WIDE * half_diagonal;
    return (float)wide > SCATTERED * (float)discs->cluster_count ||
           discs->cluster_count > discs->arrays.count / 8;
}

ss_status ss_cluster_discs(ss_job *job, ss_arena *arena, const ss_disc_arrays *arrays,
                           ss_disc_use use, ss_clustered *out) {
    if (arrays->count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "at most %d surfels can be drawn, not %zu", INT32_MAX,
                       arrays->count);
    *out = (ss_clustered){
        .base.count = arrays->count, .arrays = *arrays, .is_closed = use == SS_CLOSED};
    if (use != SS_OF_FRAME) SS_TRY(ss_survey_discs(job, arrays, &out->base));
    const uint32_t last = use == SS_OF_MODEL ? UINT32_MAX : SS_BLOCK_PLACEMENTS;
    if (use == SS_CLOSED) {
        SS_TRY(ss_order_discs_by_normal(job, arena, last, &out->arrays));
        return make_clusters(job, arena, last, out);
    }
    if (use != SS_OF_MODEL) SS_TRY(make_clusters(job, arena, last, out));
    if (use == SS_OF_FRAME) return SS_OK;
    const bool is_large = use != SS_OF_MODEL && arrays->count >= FEWEST_TO_SORT;
    const ss_disc_bounds bulk = is_large ? bulk_of(arrays) : (ss_disc_bounds){0};
    if (is_large && is_scattered(out, v3_length(bulk.half_size)))
        SS_TRY(ss_order_discs(job, arena, bulk, last, &out->arrays));
    else if (use != SS_PASSING)
        SS_TRY(ss_order_discs_locally(job, arena, out->base.typical_radius, last, &out->arrays));
    else
        return SS_OK;
    ss_arena_release(arena, out->clusters);
    return make_clusters(job, arena, last, out);
}

static uint32_t cluster_of(const ss_clustered *discs, size_t row) {
    size_t begin = 0, end = discs->cluster_count;
    while (end - begin > 1) {
        const size_t middle = begin + (end - begin) / 2;
        *(discs->clusters[middle].first <= row ? &begin : &end) = middle;
    }
    return (uint32_t)begin;
}

ss_status ss_list_pieces(ss_job *job, ss_arena *arena, const ss_scene *scene, ss_pieces *pieces) {
    *pieces = (ss_pieces){.scene = scene};
    SS_ALLOC(arena, pieces->starts, scene->span_count);
    SS_ALLOC(arena, pieces->first_clusters, scene->span_count);
    for (size_t i = 0; i < scene->span_count; i++) {
        const ss_span *span = &scene->spans[i];
        const ss_clustered *discs = (const ss_clustered *)span->discs;
        pieces->starts[i] = (uint32_t)pieces->count;
        pieces->first_clusters[i] = cluster_of(discs, span->first);
        pieces->count += cluster_of(discs, span->end - 1) - pieces->first_clusters[i] + 1;
        if (pieces->count > INT32_MAX)
            return SS_FAIL(job, SS_PAST_LIMIT, "the picture has too many surfels; give a detail");
    }
    return SS_OK;
}

ss_piece ss_piece_at(const ss_pieces *pieces, size_t index) {
    const ss_scene *scene = pieces->scene;
    const size_t number = ss_search_starts(pieces->starts, 0, scene->span_count, index);
    const ss_span *span = &scene->spans[number];
    const ss_clustered *discs = (const ss_clustered *)span->discs;
    const ss_cluster *cluster =
        &discs->clusters[pieces->first_clusters[number] + index - pieces->starts[number]];
    const size_t placement = ss_least(cluster->placement, span->placement_count - 1);
    const size_t first = cluster->first > span->first ? cluster->first : span->first;
    return (ss_piece){
        span,
        &discs->arrays,
        &cluster->bounds,
        &scene->placements[span->first_placement + placement],
        (uint32_t)first,
        (uint32_t)ss_least(ss_least(cluster[1].first, span->end), first + SS_CLUSTER)};
}
