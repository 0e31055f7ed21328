// Projects the Gaussians, sorts them by depth, and hands the tiles to the kernels.
#include "draw/gaussian_kernels.h"

#include "base/cpu.h"
#include "base/parallel.h"

enum { RANGE = 1 << 11 };

static ss_status project_rows(ss_job *job, ss_projection *task, const ss_gaussian_set *set,
                              size_t first) {
    if (!set) return SS_OK;
    task->arrays = &((const ss_held_gaussians *)set)->arrays;
    task->first = first;
    SS_TRY(ss_parallel_job(job, set->count - first, RANGE,
                           ss_use_simd() ? ss_project_gaussians_simd : ss_project_gaussians_scalar,
                           task));
    task->start += set->count - first;
    return SS_OK;
}

typedef struct {
    const ss_depth_pair *pairs;
    const ss_tile_range *unsorted;
    ss_tile_range *sorted;
} gathering;

static void gather_ranges(void *context, size_t begin, size_t end) {
    const gathering task = *(gathering *)context;
    for (size_t i = begin; i < end; i++)
        task.sorted[i] = task.unsorted[task.pairs[i].number];
}

ss_status ss_composite_gaussians(ss_job *job, const ss_gaussian_layer *layers, size_t layer_count,
                                 const ss_picture *picture, ss_image image) {
    size_t count;
    SS_TRY(ss_check_picture(job, picture));
    SS_TRY(ss_count_gaussians(job, layers, layer_count, &count));
    if (count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "a picture has at most %d Gaussians, not %zu", INT32_MAX,
                       count);
    SS_SCRATCH(scratch);
    ss_projection seen = {.picture = picture};
    SS_ALLOC(scratch, seen.footprints, count);
    SS_ALLOC(scratch, seen.pairs, count);
    SS_ALLOC(scratch, seen.ranges, count);
    // Equal depths keep this order, which is that of a frame's surfels.
    for (seen.layer = layers; seen.layer < layers + layer_count; seen.layer++) {
        SS_TRY(project_rows(job, &seen, seen.layer->soft, 0));
        SS_TRY(project_rows(job, &seen, seen.layer->rest, seen.layer->first));
    }
    SS_TRY(ss_sort_by_depth(scratch, &seen.pairs, &count));
    gathering ranges = {.pairs = seen.pairs, .unsorted = seen.ranges};
    SS_ALLOC(scratch, ranges.sorted, count);
    ss_parallel_for(count, RANGE, gather_ranges, &ranges);
    const ss_tiling tiling = {ss_range_count((size_t)picture->width, SS_STRIP_WIDTH),
                              ss_range_count((size_t)picture->height, SS_STRIP_HEIGHT),
                              ranges.sorted,
                              count,
                              sizeof(ss_gaussian_canvas),
                              ss_use_simd() ? ss_blend_tile_simd : ss_blend_tile_scalar,
                              &(ss_compositing){picture, image, seen.footprints, seen.pairs}};
    return ss_draw_tiles(job, &tiling);
}
