// Poisson-disc subsampling of a cloud: each point that is kept removes those within a radius.
#include "cloud/capture.h"

#include <string.h>

enum { MAX_TRIES = 12, POINTS_PER_POLL = 1 << 16 };
// In spacings. This leaves about as many points on a surface as a mesh gets samples.
static const double MIN_DISTANCE = 0.72;
static const double COUNT_TOLERANCE = 0.01;

typedef struct {
    ss_cloud cloud;
    ss_kdtree tree;
    const vec3s *normals;
    bool *removed;
    uint32_t keeper;
} thinner;

static float remove_point(void *context, uint32_t point, float distance2, float reach2) {
    (void)distance2;
    const thinner *thin = context;
    const uint32_t *rows = thin->cloud.sources;
    // Both sides of a thin part stay.
    if (point > thin->keeper && (!thin->normals || v3_dot(thin->normals[rows[point]],
                                                          thin->normals[rows[thin->keeper]]) >= 0))
        thin->removed[point] = true;
    return reach2;
}

// `distance` is in the cloud's units.
static ss_status thin_to(ss_job *job, thinner *thin, double distance, size_t *kept) {
    memcpy(thin->removed, thin->cloud.follows, thin->cloud.count);
    const float reach2 = (float)fmin(distance * distance, 1e37);
    *kept = 0;
    for (thin->keeper = 0; thin->keeper < thin->cloud.count; thin->keeper++) {
        if (thin->keeper % POINTS_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        if (thin->removed[thin->keeper]) continue;
        ss_kdtree_search(&thin->tree, thin->cloud.positions[thin->keeper], reach2, remove_point,
                         thin);
        ++*kept;
    }
    return SS_OK;
}

// Searches for the radius. Each guess assumes a surface, and bisects if that leaves the known
// bounds.
static ss_status thin_to_count(ss_job *job, thinner *thin, double wanted, size_t *kept) {
    const double count = (double)thin->tree.count;
    double low = 0, high = INFINITY, distance = 0.7 * sqrt(count / wanted - 1), power = 0.5;
    double best = 0, least_miss = INFINITY, last = 0, last_ratio = count / wanted;
    for (int turn = 0; turn < MAX_TRIES; turn++) {
        SS_TRY(thin_to(job, thin, distance, kept));
        const double ratio = (double)*kept / wanted, miss = fabs(log(ratio));
        if (miss < COUNT_TOLERANCE) return SS_OK;
        if (miss < least_miss) best = distance, least_miss = miss;
        *(ratio > 1 ? &low : &high) = distance;
        if (turn)
            power = fmin(fabs(log(distance / last)) / (fabs(log(ratio / last_ratio)) + 1e-9), 4);
        last = distance, last_ratio = ratio;
        distance *= pow(ratio, fmax(power, 0.25));
        if (!(distance > low && distance < high)) distance = (low + high) / 2;
    }
    return thin_to(job, thin, best, kept);
}

ss_status ss_cloud_thin(ss_job *job, ss_arena *arena, const ss_cloud_input *input, uint32_t **rows,
                        size_t *kept) {
    *rows = NULL;
    *kept = input->count;
    if (input->spacing == 0 &&
        (input->kept_count == 0 || input->kept_count >= (double)input->count))
        return SS_OK;
    SS_SCRATCH(scratch);
    thinner thin = {.normals = input->normals};
    const ss_cloud *cloud = &thin.cloud;
    SS_TRY(ss_cloud_open(job, scratch, input->positions, NULL, input->count, &thin.cloud));
    SS_ALLOC(scratch, thin.removed, cloud->count);
    SS_TRY(ss_kdtree_of(scratch, cloud->positions, cloud->follows, cloud->count, &thin.tree));
    if (input->spacing == 0 && input->kept_count < (double)thin.tree.count)
        SS_TRY(thin_to_count(job, &thin, input->kept_count, kept));
    else
        SS_TRY(thin_to(job, &thin, MIN_DISTANCE * input->spacing / cloud->unit, kept));
    SS_ALLOC(arena, *rows, *kept);
    for (size_t point = 0, i = 0; point < cloud->count; point++)
        if (!thin.removed[point]) (*rows)[i++] = cloud->sources[point];
    return SS_OK;
}
