#include "cloud/cloud.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum { GRAIN = 16384, MEDIAN_SAMPLE = 1024 };
// In units. A point that is further out is held here, so that squared distances stay finite.
static const double FURTHEST = 1e15;

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

float ss_rough_median(const float *values, size_t count, size_t stride) {
    float sample[MEDIAN_SAMPLE];
    size_t size = 0;
    for (size_t i = 0; i < count; i += (count / MEDIAN_SAMPLE + 1) | 1)
        if (values[i * stride] > 0) sample[size++] = values[i * stride];
    qsort(sample, size, sizeof *sample, compare_floats);
    return size ? sample[size / 2] : 0;
}

// In the tree's order, each place is mostly a neighbour of the one before it.
static ss_status choose_unit(ss_arena *scratch, const ss_kd_point *points, ss_cloud *cloud) {
    float *steps;
    size_t count = 0;
    SS_ALLOC(scratch, steps, cloud->count);
    for (size_t i = 1; i < cloud->count; i++) {
        steps[count] =
            glms_vec3_max(glms_vec3_abs(v3_sub(points[i].position, points[i - 1].position)));
        count += steps[count] > 0;
    }
    const float step = count ? ss_rough_median(steps, count, 1) : 1;
    cloud->unit = exp2(floor(log2(fmin(fmax(step, 1e-27), 1e27)) + 0.25));
    return SS_OK;
}

typedef struct {
    ss_cloud *cloud;
    const ss_kd_point *points;
} placing;

static void place_feature_points(void *context, size_t begin, size_t end) {
    const placing *task = context;
    const double scale = 1 / task->cloud->unit;
    for (size_t i = begin; i < end; i++) {
        task->cloud->sources[i] = task->points[i].id;
        for (int axis = 0; axis < 3; axis++) {
            const double at = task->points[i].position.raw[axis] * scale;
            // Adding zero makes -0 the same bits as 0.
            task->cloud->positions[i].raw[axis] = (float)(at > FURTHEST    ? FURTHEST
                                                          : at < -FURTHEST ? -FURTHEST
                                                                           : at) +
                                                  0.F;
        }
    }
}

static size_t slot_of(vec3s position, size_t size) {
    uint32_t bits[3];
    memcpy(bits, position.raw, sizeof bits);
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++)
        hash = (hash ^ hash >> 29 ^ bits[axis]) * 0x9E3779B97F4A7C15;
    return (size_t)((hash >> 32) * size >> 32);
}

static ss_status find_duplicates(ss_arena *scratch, const ss_cloud *cloud) {
    const size_t size = 3 * cloud->count;
    const vec3s *positions = cloud->positions;
    uint32_t *slots; // one more than a point, or zero
    SS_ALLOC(scratch, slots, size);
    for (size_t i = 0; i < cloud->count; i++) {
        if (i + 16 < cloud->count) __builtin_prefetch(&slots[slot_of(positions[i + 16], size)]);
        size_t slot = slot_of(positions[i], size);
        while (slots[slot] && !glms_vec3_eqv(positions[slots[slot] - 1], positions[i]))
            slot = slot + 1 < size ? slot + 1 : 0;
        cloud->follows[i] = slots[slot];
        if (!slots[slot]) slots[slot] = (uint32_t)i + 1;
    }
    return SS_OK;
}

static ss_status sort_points(ss_job *job, ss_arena *arena, ss_arena *scratch,
                             const vec3s *positions, const uint32_t *rows, ss_cloud *cloud) {
    ss_kd_point *points;
    ss_kdtree tree;
    SS_ALLOC(scratch, points, cloud->count);
    bool finite = true;
    for (uint32_t i = 0; i < cloud->count; i++) {
        const uint32_t row = rows ? rows[i] : i;
        points[i] = (ss_kd_point){positions[row], row};
        for (int axis = 0; axis < 3; axis++)
            finite &= fabsf(positions[row].raw[axis]) < INFINITY;
    }
    if (!finite) return SS_FAIL(job, SS_BAD_INPUT, "the points hold NaN or infinite values");
    SS_TRY(ss_kdtree_build(scratch, points, cloud->count, &tree));
    SS_TRY(choose_unit(scratch, points, cloud));
    SS_ALLOC(arena, cloud->sources, cloud->count);
    SS_ALLOC(arena, cloud->positions, cloud->count);
    SS_ALLOC(arena, cloud->follows, cloud->count);
    SS_TRY(
        ss_parallel_job(job, cloud->count, GRAIN, place_feature_points, &(placing){cloud, points}));
    return find_duplicates(scratch, cloud);
}

ss_status ss_cloud_open(ss_job *job, ss_arena *arena, const vec3s *positions, const uint32_t *rows,
                        size_t count, ss_cloud *cloud) {
    if (count == 0) return SS_FAIL(job, SS_BAD_INPUT, "there are no points");
    if (count > SS_MAX_SURFELS)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are %zu points, past the limit of %d", count,
                       SS_MAX_SURFELS);
    *cloud = (ss_cloud){.count = count};
    ss_arena scratch = {0};
    const ss_status status = sort_points(job, arena, &scratch, positions, rows, cloud);
    ss_arena_free(&scratch);
    return status;
}

typedef struct {
    const ss_cloud *cloud;
    bool afresh; // or else only the rows that name a follower
} connecting;

static void fill_rows(void *context, size_t begin, size_t end) {
    const ss_cloud *cloud = ((const connecting *)context)->cloud;
    const size_t k = cloud->k;
    float guess = 2;
    for (size_t point = begin; point < end; point++) {
        uint32_t *row = cloud->neighbors + point * k;
        bool stale = ((const connecting *)context)->afresh;
        for (size_t i = 0; i < k && !stale; i++)
            stale = cloud->follows[row[i]];
        if (stale)
            ss_find_surroundings(&cloud->sites, cloud->positions[point], k, guess, row,
                                 cloud->distances + point * k);
        guess = ss_cloud_reach(cloud, point);
    }
}

ss_status ss_cloud_connect(ss_job *job, ss_arena *arena, ss_cloud *cloud, size_t k) {
    ss_kd_point *points = cloud->sites.tree.points;
    if (!points) {
        SS_ALLOC(arena, points, cloud->count);
        SS_ALLOC(arena, cloud->neighbors, cloud->count * k);
        SS_ALLOC(arena, cloud->distances, cloud->count * k);
    }
    cloud->site_count = 0;
    for (uint32_t i = 0; i < cloud->count; i++)
        if (!cloud->follows[i]) points[cloud->site_count++] = (ss_kd_point){cloud->positions[i], i};
    if (k > cloud->site_count) k = cloud->site_count;
    connecting task = {cloud, k != cloud->k};
    cloud->k = k;
    SS_TRY(ss_surroundings_build(arena, points, cloud->site_count, &cloud->sites));
    return ss_parallel_job(job, cloud->count, GRAIN / 8, fill_rows, &task);
}
