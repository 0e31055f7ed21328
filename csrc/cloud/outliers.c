// Finds outliers: points that lie both far from their neighbours and off their planes. Sparse
// surface does only the first, and a crease or noise only the second.
#include "cloud/point_surface.h"

#include "base/parallel.h"

// Density is judged by the distance to this neighbour.
enum { DENSITY_RANK = 4, MIN_STEEP_NEIGHBORS = 4, GRAIN = 4096 };
static const float ISOLATED = 2, USUAL_SPREAD = 1.5F;
// In its last neighbour's reaches. So far out, a point is an outlier even on their plane.
static const float REMOTE = 256;
static const float STEEP = 0.33F; // the mean sine of its elevation over its neighbours' planes

typedef struct {
    const ss_point_surface *surface;
    float usual;
    bool *is_isolated, *is_steep;
} outlier_search;

static void test_sites(void *context, size_t begin, size_t end) {
    const outlier_search *search = context;
    const ss_point_surface *surface = search->surface;
    const ss_cloud *cloud = surface->cloud;
    for (size_t point = begin; point < end; point++) {
        if (cloud->follows[point]) continue;
        const uint32_t *row = ss_cloud_row(cloud, point);
        const float *distances = ss_cloud_distances(cloud, point);
        const size_t last = cloud->k - 1;
        if (distances[last] > REMOTE * ss_cloud_reach(cloud, row[last])) {
            search->is_isolated[point] = search->is_steep[point] = true;
            continue;
        }
        float nearby = 0, sine = 0;
        for (size_t k = 1; k < cloud->k; k++)
            nearby += ss_cloud_distances(cloud, row[k])[DENSITY_RANK] / (SS_SURFACE_NEIGHBORS - 1);
        if (distances[DENSITY_RANK] <= ISOLATED * glm_min(nearby, USUAL_SPREAD * search->usual))
            continue;
        for (size_t k = 1; k < cloud->k; k++) {
            const vec3s step = v3_unit(v3_sub(cloud->positions[point], cloud->positions[row[k]]));
            sine += fabsf(v3_dot(step, surface->normals[row[k]])) / (SS_SURFACE_NEIGHBORS - 1);
        }
        search->is_isolated[point] = true;
        search->is_steep[point] = sine > STEEP;
    }
}

// Among outliers, some lie on their neighbours' planes by chance.
static void mark_outliers(void *context, size_t begin, size_t end) {
    const outlier_search *search = context;
    const ss_cloud *cloud = search->surface->cloud;
    for (size_t point = begin; point < end; point++) {
        if (!search->is_isolated[point]) continue;
        size_t steep = 0;
        for (size_t k = 1; k < cloud->k; k++)
            steep += search->is_steep[ss_cloud_row(cloud, point)[k]];
        search->surface->is_outlier[point] =
            search->is_steep[point] || steep >= MIN_STEEP_NEIGHBORS;
    }
}

ss_status ss_find_outliers(ss_job *job, ss_arena *arena, ss_point_surface *surface, size_t *count) {
    const ss_cloud *cloud = surface->cloud;
    SS_ALLOC(arena, surface->is_outlier, cloud->count);
    *count = 0;
    if (cloud->k < SS_SURFACE_NEIGHBORS) return SS_OK;
    outlier_search search = {.surface = surface,
                             .usual =
                                 ss_cloud_median(cloud, cloud->distances + DENSITY_RANK, cloud->k)};
    SS_ALLOC(arena, search.is_isolated, cloud->count);
    SS_ALLOC(arena, search.is_steep, cloud->count);
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, test_sites, &search));
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, mark_outliers, &search));
    for (size_t point = 0; point < cloud->count; point++)
        *count += surface->is_outlier[point];
    return SS_OK;
}
