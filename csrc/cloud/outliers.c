// An outlier lies far from its neighbours and off their planes. Sparse surface does only the first,
// and a crease or noise only the second.
#include "cloud/skin.h"

#include "base/parallel.h"

// Density is judged by the distance to this neighbour.
enum { JUDGE = 4, BAD_COMPANY = 4, GRAIN = 4096 };
static const float LONELY = 2, USUAL_SPREAD = 1.5F;
// In its last neighbour's reaches. So far out, a point is an outlier even on their plane.
static const float REMOTE = 256;
static const float STEEP = 0.33F; // the mean sine at which its neighbours look up at it

typedef struct {
    const ss_skin *skin;
    float usual;
    bool *is_lonely, *is_steep;
} trial;

static void judge_sites(void *context, size_t begin, size_t end) {
    const trial *court = context;
    const ss_skin *skin = court->skin;
    const ss_cloud *cloud = skin->cloud;
    for (size_t point = begin; point < end; point++) {
        if (cloud->follows[point]) continue;
        const uint32_t *row = ss_cloud_row(cloud, point);
        const float *distances = ss_cloud_distances(cloud, point);
        const size_t last = cloud->k - 1;
        if (distances[last] > REMOTE * ss_cloud_reach(cloud, row[last])) {
            court->is_lonely[point] = court->is_steep[point] = true;
            continue;
        }
        float nearby = 0, sine = 0;
        for (size_t k = 1; k < cloud->k; k++)
            nearby += ss_cloud_distances(cloud, row[k])[JUDGE] / (SS_SKIN_NEIGHBORS - 1);
        if (distances[JUDGE] <= LONELY * glm_min(nearby, USUAL_SPREAD * court->usual)) continue;
        for (size_t k = 1; k < cloud->k; k++) {
            const vec3s step = v3_unit(v3_sub(cloud->positions[point], cloud->positions[row[k]]));
            sine += fabsf(v3_dot(step, skin->normals[row[k]])) / (SS_SKIN_NEIGHBORS - 1);
        }
        court->is_lonely[point] = true;
        court->is_steep[point] = sine > STEEP;
    }
}

// Among outliers, some lie on their neighbours' planes by chance.
static void pass_sentence(void *context, size_t begin, size_t end) {
    const trial *court = context;
    const ss_cloud *cloud = court->skin->cloud;
    for (size_t point = begin; point < end; point++) {
        if (!court->is_lonely[point]) continue;
        size_t steep = 0;
        for (size_t k = 1; k < cloud->k; k++)
            steep += court->is_steep[ss_cloud_row(cloud, point)[k]];
        court->skin->is_outlier[point] = court->is_steep[point] || steep >= BAD_COMPANY;
    }
}

ss_status ss_find_outliers(ss_job *job, ss_arena *arena, ss_skin *skin, size_t *count) {
    const ss_cloud *cloud = skin->cloud;
    SS_ALLOC(arena, skin->is_outlier, cloud->count);
    *count = 0;
    if (cloud->k < SS_SKIN_NEIGHBORS) return SS_OK;
    trial court = {.skin = skin,
                   .usual = ss_cloud_median(cloud, cloud->distances + JUDGE, cloud->k)};
    SS_ALLOC(arena, court.is_lonely, cloud->count);
    SS_ALLOC(arena, court.is_steep, cloud->count);
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, judge_sites, &court));
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, pass_sentence, &court));
    for (size_t point = 0; point < cloud->count; point++)
        *count += skin->is_outlier[point];
    return SS_OK;
}
