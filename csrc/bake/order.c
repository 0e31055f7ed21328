// Sorts the surfels by block and in Morton order, and finds the blocks' centres of mass.
#include "bake/structure.h"

#include "base/parallel.h"
#include "base/sort.h"

// Surfels that are near in space are near in memory, by Morton order of cells of 8 spacings where
// they are soft, and of 32 in a block.
enum {
    SOFT_CELL_BITS = 3,
    HARD_CELL_BITS = 5,
    POSITION_BITS = 20,
    GRAIN = 16384,
    RUNS_PER_RANGE = 1024
};

// Samples come in runs of one label and cell, which are sorted whole.
typedef struct {
    ss_structure *structure;
    bool *starts_run;        // for each sample, and one more
    size_t *first_runs;      // for each range of samples, and one more
    ss_keyed *runs;          // the first sample of each
    uint32_t *first_surfels; // for each run, and one more
    double (*moments)[4];    // for each run: its position times area, and its area
} sorter;

static inline ss_int4 cell_of(const ss_structure *structure, size_t sample) {
    const int32_t label = structure->blocks->labels[sample];
    const float *at = structure->samples->positions[sample].raw;
    const int bits = label < 0 ? SOFT_CELL_BITS : HARD_CELL_BITS;
    return (ss_int4){(int32_t)at[0] >> bits, (int32_t)at[1] >> bits, (int32_t)at[2] >> bits, label};
}

static uint64_t key_of(ss_int4 cell) {
    // Blocks count on from the last soft cell.
    const int hard_bits = 3 * (POSITION_BITS - HARD_CELL_BITS);
    const uint64_t first_block = (uint64_t)1 << 3 * (HARD_CELL_BITS - SOFT_CELL_BITS);
    const uint64_t morton = ss_morton_key((uint32_t)cell[0], (uint32_t)cell[1], (uint32_t)cell[2]);
    return cell[3] < 0 ? morton : (first_block + (uint64_t)cell[3]) << hard_bits | morton;
}

static void count_runs(void *context, size_t begin, size_t end) {
    const sorter *sort = context;
    const ss_structure *structure = sort->structure;
    ss_int4 last = {0, 0, 0, SS_STRAY};
    size_t count = 0;
    for (size_t i = begin; i < end; i++) {
        const ss_int4 cell = cell_of(structure, i), change = cell ^ last;
        count += sort->starts_run[i] = change[0] | change[1] | change[2] | change[3];
        last = cell;
    }
    sort->first_runs[begin / GRAIN + 1] = count;
}

static void list_runs(void *context, size_t begin, size_t end) {
    const sorter *sort = context;
    ss_keyed *run = sort->runs + sort->first_runs[begin / GRAIN];
    for (size_t i = begin; i < end; i++)
        if (sort->starts_run[i])
            *run++ = (ss_keyed){key_of(cell_of(sort->structure, i)), (uint32_t)i};
}

static void measure_runs(void *context, size_t begin, size_t end) {
    const sorter *sort = context;
    for (size_t run = begin; run < end; run++) {
        const bool *first = sort->starts_run + sort->runs[run].value, *next = first + 1;
        while (!*next)
            next++;
        sort->first_surfels[run + 1] = (uint32_t)(next - first);
    }
}

// Slanted surface gets more samples, so each counts by the area that it stands for.
static void weigh_run(const ss_structure *structure, size_t begin, size_t end, double moment[4]) {
    const ss_samples *samples = structure->samples;
    double x = 0, y = 0, z = 0, total = 0, hit_area = 1;
    for (size_t i = begin; i < end; i++) {
        if (i == begin || samples->triangles[i] != samples->triangles[i - 1]) {
            const vec3s normal = v3_unit(ss_area_vector(structure->surface, samples->triangles[i]));
            hit_area = 1 / glm_max(glms_vec3_norm_one(normal), 1);
        }
        const double area = i < samples->hit_count ? hit_area : 1e-6;
        x += area * samples->positions[i].x;
        y += area * samples->positions[i].y;
        z += area * samples->positions[i].z;
        total += area;
    }
    moment[0] = x, moment[1] = y, moment[2] = z, moment[3] = total;
}

static void place_runs(void *context, size_t begin, size_t end) {
    const sorter *sort = context;
    const ss_structure *structure = sort->structure;
    for (size_t run = begin; run < end; run++) {
        const uint32_t first = sort->runs[run].value, surfel = sort->first_surfels[run];
        const uint32_t count = sort->first_surfels[run + 1] - surfel;
        for (uint32_t k = 0; k < count; k++) {
            structure->sample_of[surfel + k] = first + k;
            structure->surfel_of[first + k] = surfel + k;
            structure->positions[surfel + k] = structure->samples->positions[first + k];
        }
        if (structure->blocks->labels[first] >= 0)
            weigh_run(structure, first, (size_t)first + count, sort->moments[run]);
    }
}

// Also counts the soft surfels.
static ss_status find_centers(ss_arena *arena, ss_arena *scratch, const sorter *sort,
                              size_t run_count) {
    ss_structure *structure = sort->structure;
    double(*sums)[4];
    SS_ALLOC(scratch, sums, structure->blocks->count);
    SS_ALLOC(arena, structure->centers, structure->blocks->count);
    for (size_t run = 0; run < run_count; run++) {
        const int32_t label = structure->blocks->labels[sort->runs[run].value];
        if (label < 0) structure->soft_count = sort->first_surfels[run + 1];
        for (int k = 0; k < 4 && label >= 0; k++)
            sums[label][k] += sort->moments[run][k];
    }
    for (size_t b = 0; b < structure->blocks->count; b++)
        for (int axis = 0; axis < 3; axis++)
            structure->centers[b].raw[axis] = (float)(sums[b][axis] / sums[b][3]);
    return SS_OK;
}

ss_status ss_order_surfels(ss_job *job, ss_arena *arena, ss_arena *scratch,
                           ss_structure *structure) {
    const size_t count = structure->samples->count, ranges = ss_range_count(count, GRAIN);
    sorter sort = {.structure = structure};
    SS_ALLOC(scratch, sort.starts_run, count + 1);
    SS_ALLOC(scratch, sort.first_runs, ranges + 1);
    SS_TRY(ss_parallel_job(job, count, GRAIN, count_runs, &sort));
    sort.starts_run[count] = true;
    const size_t run_count = ss_running_sum(sort.first_runs, ranges);
    SS_ALLOC(scratch, sort.runs, run_count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, list_runs, &sort));
    SS_TRY(ss_sort_keyed(sort.runs, run_count));
    SS_ALLOC(scratch, sort.first_surfels, run_count + 1);
    SS_TRY(ss_parallel_job(job, run_count, RUNS_PER_RANGE, measure_runs, &sort));
    ss_running_sum32(sort.first_surfels, run_count);
    SS_ALLOC(scratch, sort.moments, run_count);
    SS_ALLOC(arena, structure->sample_of, count);
    SS_ALLOC(arena, structure->surfel_of, count);
    SS_ALLOC(arena, structure->positions, count);
    SS_TRY(ss_parallel_job(job, run_count, RUNS_PER_RANGE, place_runs, &sort));
    return find_centers(arena, scratch, &sort, run_count);
}
