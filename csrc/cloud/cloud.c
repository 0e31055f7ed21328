// Sorts and scales a cloud, finds its duplicates, and builds its k-nearest-neighbour graph.
#include "cloud/cloud.h"

#include "base/parallel.h"
#include "cloud/near_duplicates.h"

#include <stdlib.h>
#include <string.h>

enum { GRAIN = 16384, QUANTILE_SAMPLE = 1024 };
// In units. Coordinates are clamped to this, so that squared distances stay finite.
static const double FURTHEST = 1e15;

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

float ss_rough_quantile(const bool *is_ignored, size_t count, const float *values, size_t stride,
                        float share) {
    float sample[QUANTILE_SAMPLE];
    size_t counted = 0, size = 0;
    for (size_t i = 0; i < count; i++)
        counted += !is_ignored[i];
    for (size_t i = 0, skipped = 0; i < count; i++) {
        if (is_ignored[i] || skipped--) continue;
        skipped = ((counted / QUANTILE_SAMPLE + 1) | 1) - 1;
        if (values[i * stride] > 0) sample[size++] = values[i * stride];
    }
    qsort(sample, size, sizeof *sample, compare_floats);
    return size ? sample[(size_t)(share * (float)size)] : 0;
}

// In the tree's order, each site is mostly a neighbour of the one before it.
static void measure_steps(const ss_kd_point *points, const ss_cloud *cloud, float *steps) {
    for (size_t i = 0, last = 0; i < cloud->count; i++) {
        if (cloud->follows[i]) continue;
        steps[i] = glms_vec3_max(glms_vec3_abs(v3_sub(points[i].position, points[last].position)));
        last = i;
    }
}

static void choose_unit(const float *steps, ss_cloud *cloud) {
    const float step = ss_cloud_median(cloud, steps, 1);
    cloud->unit = step > 0 ? exp2(floor(log2(fmin(fmax(step, 1e-27), 1e27)) + 0.25)) : 1;
}

static void scale_positions(void *context, size_t begin, size_t end) {
    const ss_cloud *cloud = context;
    const double scale = 1 / cloud->unit;
    for (size_t i = begin; i < end; i++) {
        for (int axis = 0; axis < 3; axis++) {
            const double at = cloud->positions[i].raw[axis] * scale;
            cloud->positions[i].raw[axis] = (float)(at > FURTHEST    ? FURTHEST
                                                    : at < -FURTHEST ? -FURTHEST
                                                                     : at);
        }
    }
}

static size_t slot_of(vec3s position, size_t size) {
    return (size_t)((v3_hash(position) >> 32) * size >> 32);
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

ss_status ss_cloud_open(ss_job *job, ss_arena *arena, const vec3s *positions, const uint32_t *rows,
                        size_t count, ss_cloud *cloud) {
    if (count == 0) return SS_FAIL(job, SS_BAD_INPUT, "there are no points");
    if (count > SS_MAX_SURFELS)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are %zu points, past the limit of %d", count,
                       SS_MAX_SURFELS);
    *cloud = (ss_cloud){.count = count};
    SS_SCRATCH(scratch);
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
    SS_ALLOC(arena, cloud->sources, cloud->count);
    SS_ALLOC(arena, cloud->positions, cloud->count);
    SS_ALLOC(arena, cloud->follows, cloud->count);
    for (uint32_t i = 0; i < cloud->count; i++) {
        cloud->sources[i] = points[i].id;
        // Adding zero makes -0 the same bits as 0.
        cloud->positions[i] = glms_vec3_adds(points[i].position, 0);
        points[i].id = i;
    }
    SS_TRY(ss_job_poll(job));
    SS_TRY(find_duplicates(scratch, cloud));
    float *steps;
    SS_ALLOC(scratch, steps, cloud->count);
    measure_steps(points, cloud, steps);
    SS_TRY(ss_find_near_duplicates(job, scratch, &tree, steps, cloud->follows));
    SS_ALLOC(arena, cloud->is_duplicate, cloud->count);
    memcpy(cloud->is_duplicate, cloud->follows, cloud->count);
    choose_unit(steps, cloud);
    return ss_parallel_job(job, cloud->count, GRAIN, scale_positions, cloud);
}

typedef struct {
    const ss_cloud *cloud;
    bool afresh;    // or else only the rows that name a follower
    bool followers; // or else the sites, which come first
} connecting;

// A search from the middle of a room visits all its walls, so near-duplicates there share one row.
static bool copy_row(const ss_cloud *cloud, size_t point, size_t previous) {
    const vec3s at = cloud->positions[point];
    if (v3_distance(at, cloud->positions[previous]) >
        SS_KD_SAME_PLACE * ss_cloud_reach(cloud, previous))
        return false;
    const uint32_t *row = ss_cloud_row(cloud, previous);
    for (size_t i = 0; i < cloud->k; i++) {
        cloud->neighbors[point * cloud->k + i] = row[i];
        cloud->distances[point * cloud->k + i] = v3_distance(at, cloud->positions[row[i]]);
    }
    return true;
}

static void fill_rows(void *context, size_t begin, size_t end) {
    const connecting *task = context;
    const ss_cloud *cloud = task->cloud;
    const size_t k = cloud->k;
    float guess = 2;
    uint32_t previous = SS_NONE;
    for (uint32_t point = (uint32_t)begin; point < end; point++) {
        if (cloud->follows[point] != task->followers) continue;
        const vec3s at = cloud->positions[point];
        uint32_t *row = cloud->neighbors + point * k;
        bool stale = task->afresh;
        for (size_t i = 0; i < k && !stale; i++)
            stale = cloud->follows[row[i]];
        if (stale && task->followers) {
            if (previous == SS_NONE)
                previous = ss_kdtree_nearest(&cloud->sites.tree, at, INFINITY, NULL, NULL);
            if (copy_row(cloud, point, previous)) continue;
        }
        if (stale) ss_knn_search(&cloud->sites, at, k, guess, row, cloud->distances + point * k);
        guess = ss_cloud_reach(cloud, point);
        previous = point;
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
    connecting task = {cloud, k != cloud->k, false};
    cloud->k = k;
    SS_TRY(ss_knn_build(arena, points, cloud->site_count, &cloud->sites));
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN / 8, fill_rows, &task));
    task.followers = true;
    return ss_parallel_job(job, cloud->count, GRAIN / 8, fill_rows, &task);
}
